"""Markdown without its markup."""

import pyromark

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
_INLINE = ("Emphasis", "Strong", "Strikethrough", "Link", "Image")


def plain_text(markdown: str) -> str:
    parts = []
    for event in pyromark.events(markdown, options=_OPTIONS):
        match event:
            case {"Text": str(text)} | {"Code": str(text)}:
                parts.append(text)
            case "SoftBreak" | {"End": "TableCell"}:
                parts.append(" ")
            case "HardBreak":
                parts.append("\n")
            case {"End": tag} if tag not in _INLINE and parts and not parts[-1].endswith("\n"):
                parts.append("\n")
    return "".join(parts)
