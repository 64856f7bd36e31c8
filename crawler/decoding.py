"""Bytes to text, by the rules that browsers follow."""

import re
from contextlib import suppress

from turbohtml.detect import detect

_CHARSET = re.compile(r"""; *charset=["']?([\w-]+)""", re.IGNORECASE)


def to_text(body: bytes, content_type: str = "") -> str:
    """Decode by the byte order mark, else the header's charset, else the <meta> tag or the bytes."""
    found = detect(body)
    if not found.bom and (charset := _CHARSET.search(content_type)):
        with suppress(LookupError):  # browsers ignore a charset that they do not know
            return body.decode(f"whatwg-{charset[1]}")
    return body.decode(found.codec or "utf-8").removeprefix("\ufeff")
