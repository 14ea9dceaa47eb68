"""HTML in which any plain string is text. Only `tag` makes markup."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from .wording import printable

# The browser itself then refuses scripts and requests.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


@dataclass(frozen=True)
class Html:
    source: str


Content = str | Html


def tag(name: str, *children: Content, **attributes: str) -> Html:
    """The attribute `css` stands for `class`."""
    opening = name + "".join(f' {"class" if key == "css" else key}="{escape(printable(value))}"'
                             for key, value in attributes.items() if value)
    if name == "img":
        return Html(f"<{opening}>")
    inside = "".join(child.source if isinstance(child, Html) else escape(printable(child))
                     for child in children)
    return Html(f"<{opening}>{inside}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[Content]], words: int = 1) -> Html:
    """The first `words` columns are text and the rest numbers. The last cell of a short row is a
    remark that fills it."""
    def line(cell_tag: str, cells: Sequence[Content]) -> Html:
        spare = len(header) - len(cells)
        made = [tag(cell_tag, cell, css="number" if i >= words else "")
                for i, cell in enumerate(cells)]
        if spare > 0:
            made[-1] = tag(cell_tag, cells[-1], css="remark", colspan=str(spare + 1))
        return tag("tr", *made)

    return tag("div", tag("table", line("th", header), *(line("td", row) for row in rows)),
               css="table")


def pairs(items: Iterable[tuple[str, Content]], css: str = "pairs") -> Html:
    return tag("dl", *(tag("div", tag("dt", label), tag("dd", value)) for label, value in items),
               css=css)


def document(title: str, *body: Content) -> str:
    style = Path(__file__).with_name("style.css").read_text()
    return ('<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f'<link rel="icon" href="data:,">{tag("title", title).source}\n'
            f'<style>\n{style}</style></head>\n<body>{tag("main", *body).source}</body></html>\n')
