"""Telling from its content which tool wrote a file, and reading it with that tool's module."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from firsthand.base.errors import InputError
from firsthand.base.tables.files import decode_text, parse_json, parse_xml, read_bytes
from firsthand.base.tables.table import Header, Table, listed_table, text_table, workbook_tables
from firsthand.base.tables.workbook import is_workbook
from firsthand.importers.labels import headerless, plain_table
from firsthand.importers.labels.annotation import Annotation
from firsthand.importers.labels.tools import (
    anvil,
    boris,
    cvat,
    datavyu,
    ego4d,
    elan,
    label_studio,
    observer,
    own_csv,
    via,
)
from firsthand.importers.labels.videos import Videos

# Each has `fits(header)` and `read(table, header, videos)`. The more particular come first.
TABLE_LAYOUTS = (own_csv, boris, via, datavyu, plain_table, observer)
XML_START = re.compile(r"\s*<[?!\w]")
JSON_START = re.compile(r"\s*(?:\{\s*(?:[\"}]|$)|\[\s*(?:[\[{\]]|$))")

logger = logging.getLogger(__name__)


def read_annotations(path: Path, videos: Videos) -> list[Annotation]:
    """Return all the spans in a label file, on all of its tiers."""
    content = read_bytes(path)
    if is_workbook(content):
        return _from_workbook(path, workbook_tables(path, content), videos)
    text = decode_text(path, content)
    try:
        if XML_START.match(text):
            return list(_from_xml(path, text, videos))
        if JSON_START.match(text):
            return list(_from_json(path, parse_json(path, text), videos))
    except (LookupError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: the file is damaged: a part of it is missing, or a number is wrong") from error
    return _from_table(text_table(path, text), videos)


def _from_table(table: Table, videos: Videos) -> list[Annotation]:
    if header := table.find_header(_is_header):
        layout = next(layout for layout in TABLE_LAYOUTS if layout.fits(header))
        return list(layout.read(table, header, videos))
    if headerless.fits(table):
        return list(headerless.read(table, videos))
    raise InputError(f"{table.path}: no header row with the columns start, end and label")


def _is_header(header: Header) -> bool:
    return any(layout.fits(header) for layout in TABLE_LAYOUTS)


def _from_workbook(path: Path, sheets: list[Table], videos: Videos) -> list[Annotation]:
    """Read each sheet that has a header. Where its rows name no video, a sheet may be called after one."""
    filled = [sheet for sheet in sheets if sheet.head]
    chosen = [sheet for sheet in filled if sheet.find_header(_is_header)] or filled[:1]
    for sheet in filled:
        if sheet not in chosen and headerless.fits(sheet):
            logger.warning("%s: left out the sheet %r, which has no header row", path, sheet.sheet)

    annotations = []
    for sheet in chosen:
        for annotation in _from_table(sheet, videos):
            video = annotation.video
            is_named = video.names or video.number or video.playlist or video.observation
            if not is_named and (chosen[1:] or videos.named(sheet.sheet)):
                annotation = replace(annotation, video=video._replace(observation=sheet.sheet))
            annotations.append(annotation)
    return annotations


def _from_xml(path: Path, text: str, videos: Videos) -> Iterable[Annotation]:
    root = parse_xml(path, text)
    if root.tag == "ANNOTATION_DOCUMENT":
        return elan.read_eaf(path, root, videos)
    if root.tag == "annotation":
        return anvil.read_anvil(path, root)
    if root.tag == "annotations":
        return cvat.read_cvat(path, root)
    raise InputError(f"{path}: XML, but not a file of ELAN, ANVIL or CVAT")


def _from_json(path: Path, document: Any, videos: Videos) -> Iterable[Annotation]:
    if isinstance(document, dict):
        if "behaviors_conf" in document:
            return boris.read_project(path, document)
        if "metadata" in document and "view" in document:
            return via.read_project(path, document)
        if "videos" in document:
            return ego4d.read_videos(path, document)
        document = [document]
    if all(isinstance(entry, dict) for entry in document):
        if all("data" in entry for entry in document):
            return label_studio.read_tasks(path, document)
        keys = list(document[0])
        rows = [["" if entry.get(key) is None else str(entry[key]) for key in keys] for entry in document]
        table = listed_table(path, [keys, *rows])
        if table.find_header(_is_header):
            return _from_table(table, videos)
    raise InputError(f"{path}: JSON, but not a list of spans or a file of BORIS, Label Studio, VIA or Ego4D")
