"""The network: one bounded exchange, pace, robots.txt, the address guard, exits and the browser."""
