"""firsthand's own CSV export, which has a row for each interaction, visit and action."""

import re
from collections.abc import Iterator

from firsthand.base.errors import SettingError
from firsthand.base.names import PREDICTED_ACTION
from firsthand.base.tables.table import Header, Table
from firsthand.importers.labels.annotation import ACTION_TIER, Annotation, VideoReference, located
from firsthand.importers.labels.columns import is_predicted
from firsthand.importers.labels.times import parse_time


def fits(header: Header) -> bool:
    has_own_column = header.find("object_name", "place_name", "recording_name", "predicted") is not None
    return has_own_column and header.has("kind", "start_s", "end_s")


def read(table: Table, header: Header, _: object) -> Iterator[Annotation]:
    for row in table.rows_under(header):
        cells = dict(zip(header.keys, row.cells, strict=False))
        where = table.where(row)
        with located(where):
            start = parse_time(cells.get("start_s", ""), "s", table.has_decimal_commas)
            end = parse_time(cells.get("end_s", ""), "s", table.has_decimal_commas)
            tier, label = _tier_and_label(cells)
        yield Annotation(where, _video(cells), start, end, label, tier)


def _tier_and_label(cells: dict[str, str]) -> tuple[str, str]:
    kind = cells.get("kind", "").lower()
    if kind == "interaction":
        hand = cells.get("hand", "").lower().removesuffix(" hand")
        if hand not in ("left", "right"):
            raise SettingError(f"the hand is {hand!r}, and not left or right")
        return f"{hand} hand", _name_or_id(cells, "object")
    if kind == "visit":
        return "place", _name_or_id(cells, "place")
    if kind in ("action", ""):
        return PREDICTED_ACTION if is_predicted(cells.get("predicted", "")) else ACTION_TIER, cells.get("label", "")
    raise SettingError(f"the kind is {kind!r}, and not interaction, visit or action")


def _name_or_id(cells: dict[str, str], kind: str) -> str:
    number = _whole(cells.get(kind, ""))
    return cells.get(f"{kind}_name") or (f"{kind} {number}" if number else cells.get("label", ""))


def _video(cells: dict[str, str]) -> VideoReference:
    """The name comes first, because the id may be another memory's."""
    name = re.sub(r" and \d+ more$", "", cells.get("recording_name", ""))
    number = _whole(cells.get("recording", ""))
    names = (name,) if name and name != f"recording {number}" else ()
    tags = cells.get("tags", "").split(";")
    hints = tuple(tag.partition("=")[2].strip() for tag in tags if "=" in tag)
    return VideoReference(names, number, hints=hints, from_recording=True)


def _whole(cell: str) -> str:
    """A spreadsheet may save the id 1 as 1.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)
