"""Markdown to chunks that follow its headings and fit a token budget."""
