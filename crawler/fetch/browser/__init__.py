"""Rendering a page in Chromium, with every request passing the door."""
