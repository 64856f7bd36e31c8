"""An HTML page as Markdown, with its links and what it declares about itself."""

from crawler.parse.html.page import extract_html
from crawler.parse.html.tree import check_selector

__all__ = ["check_selector", "extract_html"]
