"""Documentation pages made on demand, so that a web of any size needs no disk.

Their sentences come from the help topics that ship with Python. A name always gives the same page.
"""

import html
import random
import re
from pydoc_data.topics import topics

SECTION_BYTES = 1_080  # roughly
SENTENCES = sorted(
    {
        html.escape(found)
        for text in topics.values()
        for found in re.findall(r"[A-Z][a-z][^.=|*]{40,160}\.", " ".join(text.split()))
    }
)


def page(name: str, links: list[str], sections: int = 8) -> bytes:
    chance = random.Random(name)
    menu = "".join(f'<li><a href="{link}">{link}</a></li>' for link in links)
    title = f"Topic {chance.randrange(10**9)}"
    body = "".join(_section(chance, number) for number in range(sections))
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title></head>'
        f"<body><nav><ul>{menu}</ul></nav><main><h1>{title}</h1>{body}</main></body></html>"
    ).encode()


def _section(chance: random.Random, number: int) -> str:
    sentences = chance.sample(SENTENCES, 10)
    heading = " ".join(sentences[0].split()[:4])
    return (
        f'<h2 id="s{number}">{heading}</h2><p>{" ".join(sentences[1:5])}</p>'
        '<pre><code class="language-python">'
        f"for n in range({chance.randrange(10**6)}):\n    step(n)</code></pre>"
        f"<p>{' '.join(sentences[5:8])}</p><ul><li>{sentences[8]}</li><li>{sentences[9]}</li></ul>"
    )


def path(number: int) -> str:
    return f"/topics/{number}.html" if number else "/"


def sitemap(origin: str, pages: int) -> bytes:
    entries = "".join(f"<url><loc>{origin}{path(number)}</loc></url>\n" for number in range(pages))
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{entries}</urlset>'.encode()
