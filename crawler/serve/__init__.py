"""The corpus for readers: an HTML report, a web page with a JSON API, and MCP tools."""
