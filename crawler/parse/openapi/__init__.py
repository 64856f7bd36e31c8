"""OpenAPI 2.0 and 3.x as Markdown, from a file, from behind a viewer, or from inside a Markdown page."""
