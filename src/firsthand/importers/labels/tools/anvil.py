"""ANVIL's annotation files. Each attribute of a track's timed elements is a tier."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from firsthand.importers.labels.annotation import Annotation, VideoReference, located
from firsthand.importers.labels.times import parse_time


def read_anvil(path: Path, root: Element) -> Iterator[Annotation]:
    video = VideoReference(tuple(element.attrib["src"] for element in root.findall("head/video")[:1]))
    for track in root.iterfind("body/track"):
        name = track.attrib["name"]
        has_one_attribute = len({attribute.get("name") for attribute in track.iterfind("el/attribute")}) == 1
        for element in track.iterfind("el[@start][@end]"):
            where = f"{path}, track {name!r}, element {element.get('index')}"
            with located(where):
                start = parse_time(element.attrib["start"], "s")
                end = parse_time(element.attrib["end"], "s")
            for attribute in element.iterfind("attribute"):
                tier = name if has_one_attribute else f"{name}.{attribute.get('name')}"
                if attribute.text and attribute.text.strip():
                    yield Annotation(where, video, start, end, attribute.text, tier)
