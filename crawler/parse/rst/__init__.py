"""reStructuredText, with or without Sphinx, as Markdown."""
