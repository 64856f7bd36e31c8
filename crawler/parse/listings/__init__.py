"""Reading sitemaps, feeds and llms.txt."""
