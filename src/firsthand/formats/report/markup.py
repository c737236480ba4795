"""Figures as people read them, and HTML in which a name can only be text."""

from collections.abc import Iterable, Sequence
from html import escape

from firsthand.formats.text import legible

MISSING = "\N{EN DASH}"


class Markup(str):
    """HTML that is ready. Any other string is escaped."""


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """`name` may end in classes, as in "td.number". Children may be nested lists, and None is left out."""
    name, *classes = name.split(".")
    attributes = ({"class": " ".join(classes)} if classes else {}) | attributes
    stated = "".join(f' {key.replace("_", "-")}="{_escaped(value)}"' for key, value in attributes.items())
    return Markup(f"<{name}{stated}>{joined(children)}</{name}>")


def joined(children: Iterable[object]) -> Markup:
    return Markup(
        "".join(joined(one) if isinstance(one, list | tuple) else _escaped(one) for one in children if one is not None)
    )


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    head = tag("thead", tag("tr", [tag("th", title) for title in header]))
    body = tag("tbody", [tag("tr", [tag("td", cell) for cell in row]) for row in rows])
    return tag("div.scrolls", tag("table", head, body))


def meter(share: float | None, kind: str, full: float = 1.0) -> Markup:
    """A bar that is full at `full`, with the share beside it."""
    filled = tag(f"i.{kind}", style=f"width:{min((share or 0) / (full or 1), 1):.1%}")
    return tag("span.meter", tag("span", filled), tag("b", percent(share)))


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def length(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    if seconds < 3599.5:
        return "{} min {:02d} s".format(*divmod(round(seconds), 60))
    return "{:,} h {:02d} min".format(*divmod(round(seconds / 60), 60))


def rate(value: float | None) -> str:
    return MISSING if value is None else f"{value:,.0f}" if value >= 99.95 else f"{value:.1f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _escaped(value: object) -> str:
    return value if isinstance(value, Markup) else escape(legible(str(value)))
