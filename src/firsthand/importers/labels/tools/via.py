"""Temporal segments from the VGG Image Annotator 3: its two CSV exports and its project file."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from firsthand.base.errors import InputError
from firsthand.base.tables.files import convert_json, parse_json
from firsthand.base.tables.table import Header, Table
from firsthand.importers.labels.annotation import Annotation, VideoReference, located
from firsthand.importers.labels.times import Time, parse_time

ATTRIBUTE_LINE = "# ATTRIBUTE = "
UNNAMED = "_DEFAULT"


class _Attribute(msgspec.Struct):
    aname: str
    options: dict[str, str] = {}


class _File(msgspec.Struct):
    fname: str


class _View(msgspec.Struct):
    fid_list: list[int | str]


class _Segment(msgspec.Struct):
    vid: int | str
    z: list[float]
    av: dict[str, str]


class _ViaProject(msgspec.Struct):
    attribute: dict[str, _Attribute]
    file: dict[str, _File]
    view: dict[str, _View]
    metadata: dict[str, _Segment]


def fits(header: Header) -> bool:
    return header.has("file_list", "metadata")


def read(table: Table, header: Header, _: object) -> Iterator[Annotation]:
    attributes = _stated_attributes(table)
    for row in table.rows_under(header):
        cells = dict(zip(header.keys, row.cells, strict=False))
        where = table.where(row)
        if header.has("temporal_coordinates"):
            times = list(map(Time, _json_cell(where, cells.get("temporal_coordinates", ""), list[float])))
        else:
            with located(where):
                edges = [cells.get(f"temporal_segment_{edge}", "") for edge in ("start", "end")]
                times = [parse_time(edge, "s", decimal_commas=True) for edge in edges]
        files = _json_cell(where, cells.get("file_list", ""), list[str])
        values = _json_cell(where, cells.get("metadata", ""), dict[str, str])
        yield from _annotations(where, files, times, values, attributes)


def read_project(path: Path, document: Any) -> Iterator[Annotation]:
    project = convert_json(path, document, _ViaProject, "VIA")
    for segment_id, segment in project.metadata.items():
        files = [project.file[str(file)].fname for file in project.view[str(segment.vid)].fid_list]
        times = list(map(Time, segment.z))
        yield from _annotations(f"{path}, segment {segment_id!r}", files, times, segment.av, project.attribute)


def _annotations(
    where: str, files: list[str], times: list[Time], values: Mapping[str, str], attributes: Mapping[str, _Attribute]
) -> Iterator[Annotation]:
    """Each attribute is a tier. A region in a single frame has one time, and is no span."""
    if len(times) != 2:
        return
    for key, value in values.items():
        attribute = attributes.get(key, _Attribute(key))
        if value and value != UNNAMED:
            label = attribute.options.get(value, value)
            yield Annotation(where, VideoReference(tuple(files[:1])), times[0], times[1], label, attribute.aname)


def _stated_attributes(table: Table) -> dict[str, _Attribute]:
    for row in table.head:
        if row.cells[0].startswith(ATTRIBUTE_LINE):
            document = parse_json(table.path, row.cells[0].removeprefix(ATTRIBUTE_LINE))
            return convert_json(table.path, document, dict[str, _Attribute], "VIA")
    return {}


def _json_cell(where: str, cell: str, shape: Any) -> Any:
    try:
        return msgspec.json.decode(cell, type=shape)
    except msgspec.DecodeError as error:
        raise InputError(f"{where}: not as VIA writes it: {error}") from error
