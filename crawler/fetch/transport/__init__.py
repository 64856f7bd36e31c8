"""One bounded HTTP exchange, behind the address guard."""
