"""Proxy exits: reading them, and choosing one for a request."""
