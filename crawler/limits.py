"""The stated limits. Each lies well above real documentation; docs/limits.md lists them."""

MIB = 1024 * 1024

PAGE_BYTES = 16 * MIB
PDF_BYTES = 50 * MIB
LISTING_BYTES = 50 * MIB
ROBOTS_BYTES = 512 * 1024
LISTING_ENTRIES = 100_000
LISTING_DEPTH = 5
LINKS_PER_PAGE = 50_000
REDIRECTS = 10
URL_LENGTH = 2_000
NESTING = 1_000
TABLE_SPAN = 1_000
PARSE_SECONDS = 60
WORKER_BYTES = 480 * MIB
REQUESTS_PER_RENDER = 1_000
TABLE_CELLS = 2_000_000
QUERY_LENGTH = 2_000
HITS = 1_000


def is_too_large(page: bytes) -> bool:
    return len(page) > (PDF_BYTES if b"%PDF-" in page[:1024] else PAGE_BYTES)
