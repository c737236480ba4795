"""The labels of one tier of an ELAN file."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, fromstring

from firsthand.errors import InputError
from firsthand.formats.lanes import ACTION, LANES
from firsthand.formats.rows import MOST_ROWS, label_bytes
from firsthand.query.summary import grouped

OWN_TIER = re.compile(rf"({'|'.join(LANES)}|file)( \d+)?")
TAGS_AN_ANNOTATION = 8  # with its two time slots. Parsed, a file takes memory by its tags, not by its size.
Times = dict[str, tuple[float, float]]


class Label(NamedTuple):
    where: str  # for messages
    recordings: Sequence[str]  # names that may tell its recording, the likeliest first
    counts_from_recording: bool  # and not from the start of the file that is named
    start_s: float
    end_s: float
    text: str


def read_eaf(path: Path, tier: str | None) -> Iterator[Label]:
    try:
        if (content := label_bytes(path)).count(b"<") > TAGS_AN_ANNOTATION * MOST_ROWS:
            raise InputError(f"{path}: it holds more than the limit of {MOST_ROWS:,} annotations")
        root = fromstring(content)
        chosen, media = _chosen(path, root, tier), root.findall("HEADER/MEDIA_DESCRIPTOR")
        times = _aligned(root)
        times |= _referring(root, times)
        urls = [one.get("MEDIA_URL", "").removeprefix("file://") for one in media]
        names = [*urls, *map(unquote, urls), path.stem]
        origin_s = int(media[0].get("TIME_ORIGIN", 0)) / 1000 if media else 0.0
        for annotation in chosen.iterfind("ANNOTATION/*"):
            id, text = annotation.attrib["ANNOTATION_ID"], annotation.findtext("ANNOTATION_VALUE") or ""
            if text.strip() and id not in times:
                raise InputError(f"{path}, annotation {id}: {text!r} has no time")
            if text.strip():
                start_s, end_s = (origin_s + one for one in times[id])
                yield Label(f"{path}, annotation {id} at {start_s:g} s", names, False, start_s, end_s, text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path}: not an ELAN file, or a damaged one") from error


def _chosen(path: Path, root: Element, wanted: str | None) -> Element:
    """The one called "action", or else the only one that firsthand did not write."""
    tiers = {one.attrib["TIER_ID"]: one for one in root.iterfind("TIER") if one.find("ANNOTATION") is not None}
    called = (wanted.casefold(),) if wanted else (ACTION, f"{ACTION}s")
    fitting = [name for name in tiers if name.casefold() in called]
    if not fitting and not wanted:
        fitting = [name for name in tiers if not OWN_TIER.fullmatch(name)]
    if len(fitting) != 1:
        listed = ", ".join(map(repr, tiers)) or "none"
        raise InputError(f"{path}: say with --tier which tier has the actions; those with annotations are {listed}")
    return tiers[fitting[0]]


def _aligned(root: Element) -> Times:
    """Annotations that share slots without a time divide the time between the slots around them evenly."""
    slots = {
        one.get("TIME_SLOT_ID"): int(value) / 1000 for one in root.iter("TIME_SLOT") if (value := one.get("TIME_VALUE"))
    }
    times: Times = {}
    for tier in root.iterfind("TIER"):
        annotations = tier.findall("ANNOTATION/ALIGNABLE_ANNOTATION")
        starting = {one.get("TIME_SLOT_REF1"): one for one in annotations if one.get("TIME_SLOT_REF1") not in slots}
        for first in annotations:
            if (start := first.get("TIME_SLOT_REF1")) in slots:
                chain = [first]
                while (end := chain[-1].get("TIME_SLOT_REF2")) in starting:
                    chain.append(starting.pop(end))
                times |= _divided(chain, slots[start], slots[end]) if end in slots else {}
        slots |= {  # a tier below this one may begin or end at them
            one.get(f"TIME_SLOT_REF{edge + 1}"): times[id][edge]
            for one in annotations
            for edge in (0, 1)
            if (id := one.attrib["ANNOTATION_ID"]) in times
        }
    return times


def _referring(root: Element, aligned: Times) -> Times:
    """A reference annotation has its parent's time, which siblings share out."""
    families = grouped(
        ((tier, one) for tier in root.iterfind("TIER") for one in tier.iterfind("ANNOTATION/REF_ANNOTATION")),
        lambda pair: pair[1].get("ANNOTATION_REF"),
    )
    times, parents = dict(aligned), list(aligned)
    while parents:
        parent = parents.pop()
        for siblings in grouped(families.pop(parent, []), lambda pair: pair[0]).values():
            following = {one.get("PREVIOUS_ANNOTATION"): one for _, one in siblings}
            chain, previous = [], None
            while previous in following:
                chain.append(following.pop(previous))
                previous = chain[-1].get("ANNOTATION_ID")
            times |= (shares := _divided(chain, *times[parent]))
            parents += shares
    return times


def _divided(chain: Sequence[Element], start_s: float, end_s: float) -> Times:
    edges = [start_s + (end_s - start_s) * number / len(chain) for number in range(len(chain))] + [end_s]
    return {one.attrib["ANNOTATION_ID"]: (edges[number], edges[number + 1]) for number, one in enumerate(chain)}
