"""Embedding beside a crawl, and finishing it afterwards."""
