"""CPU work off the event loop."""
