"""Sending a request with httpx, to a checked address and within bounds of time, size and sockets."""
