"""Small PDFs, written by hand so that a test says where every line stands."""

from typing import NamedTuple


class Text(NamedTuple):
    words: str
    y: float
    x: float = 72
    size: float = 10
    font: str = "Helvetica"


class Rule(NamedTuple):
    """A filled rectangle, by its lower left corner."""

    x: float
    y: float
    width: float = 0.5
    height: float = 0.5


def row(y, *cells):
    """Cells that start 100 points apart."""
    return [Text(cell, y, 72 + 100 * place) for place, cell in enumerate(cells) if cell]


def _drawn(item):
    if isinstance(item, Rule):
        return f"{item.x} {item.y} {item.width} {item.height} re f"
    return f"BT/{item.font} {item.size} Tf {item.x} {item.y} Td<{item.words.encode('cp1252').hex()}>Tj ET"


def column(*lines, top=700):
    """Lines set 12 points apart. An empty one leaves a gap."""
    return [Text(line, top - 12 * place) for place, line in enumerate(lines) if line]


def pdf(pages, outline=(), title="", trailer=""):
    """`pages` are lists of Text and Rule. `outline` holds (title, page number, entries under it)."""
    objects = ["", ""]

    def add(body):
        objects.append(body)
        return f"{len(objects)} 0 R"

    def bookmarks(entries):
        first = len(objects)
        places = [add("") for _ in entries]
        for index, (name, page, children) in enumerate(entries):
            after = f"/Next {places[index + 1]}" if index + 1 < len(places) else ""
            objects[first + index] = (
                f"<</Title({name})/Dest[{kids[page - 1]}/Fit]{after}{bookmarks(children)}>>"
            )
        return f"/First {places[0]}/Last {places[-1]}" if places else ""

    fonts = "".join(
        f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding>>"
        for name in ("Helvetica", "Courier")
    )
    kids = []
    for page in pages:
        stream = "\n".join(map(_drawn, page))
        content = add(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
        kids.append(add(f"<</Type/Page/Parent 2 0 R/Resources<</Font<<{fonts}>>>>/Contents {content}>>"))
    objects[0] = f"<</Type/Catalog/Pages 2 0 R/Outlines {add(f'<<{bookmarks(outline)}>>')}>>"
    objects[1] = f"<</Type/Pages/Kids[{' '.join(kids)}]/Count {len(kids)}/MediaBox[0 0 612 792]>>"
    info = add(f"<</Title({title})>>")

    file, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<</Size {size}/Root 1 0 R/Info {info}{trailer}>>\nstartxref\n{len(file)}\n%%EOF\n"
    return f"{file}xref\n0 {size}\n{table}{end}".encode()
