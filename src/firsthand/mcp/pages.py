"""Replies of a bounded size, since an assistant has little room for them."""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from firsthand.exporters.text import legible, rounded

DEFAULT_ROWS = 20
MOST_ROWS = 100
PAGE_CHARACTERS = 12_000
LONGEST_TEXT = 1000
LONGEST_LIST = 20  # within a row, such as a recording's tags

Item = TypeVar("Item")


def page_of(
    items: Sequence[Item], as_row: Callable[[Item], dict[str, Any]], offset: int = 0, limit: int = DEFAULT_ROWS
) -> dict[str, Any]:
    """Return up to `limit` rows from `offset` on, or as many as fit. `next_offset` is None on the last page."""
    rows: list[dict[str, Any]] = []
    characters = 0
    for item in items[offset : offset + limit]:
        row = compact(as_row(item))
        characters += len(as_text(row))
        if rows and characters > PAGE_CHARACTERS:
            break
        rows.append(row)
    end = offset + len(rows)
    return {"total": len(items), "next_offset": end if end < len(items) else None, "rows": rows}


def compact(value: Any) -> Any:
    """Return plain data without the keys that have no value, and with long texts and lists visibly cut short."""
    if isinstance(value, dict):
        return {key: compact(member) for key, member in value.items() if member is not None}
    if isinstance(value, list | tuple):
        rest = [f"and {len(value) - LONGEST_LIST} more"] if len(value) > LONGEST_LIST else []
        return [*map(compact, value[:LONGEST_LIST]), *rest]
    return short_line(value) if isinstance(value, str) else value


def short_line(text: str) -> str:
    line = legible(" ".join(text.splitlines()))
    return line if len(line) <= LONGEST_TEXT else f"{line[:LONGEST_TEXT]}..."


def as_text(reply: dict[str, Any]) -> str:
    return json.dumps(rounded(reply), ensure_ascii=False, separators=(",", ":"))
