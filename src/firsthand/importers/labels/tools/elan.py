"""ELAN's .eaf files. Its tab-delimited text is read by `plain_table` or `headerless`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from firsthand.base.names import PREDICTED_ACTION
from firsthand.importers.labels.annotation import Annotation, VideoReference, own_tier
from firsthand.importers.labels.times import Time
from firsthand.importers.labels.videos import Videos

SpansById = dict[str, tuple[float, float]]  # in seconds, by an annotation's id
NO_TIME = (float("nan"), float("nan"))


def read_eaf(path: Path, root: Element, videos: Videos) -> Iterator[Annotation]:
    spans = _aligned_spans(root)
    spans |= _reference_spans(root, spans)
    video, origin_s = _linked_video(root, videos)
    tiers = {tier.attrib["TIER_ID"]: tier for tier in root.iterfind("TIER")}
    may_be_predicted = root.get("AUTHOR") == "firsthand" and PREDICTED_ACTION not in map(own_tier, tiers)
    for name, tier in tiers.items():
        for element in tier.iterfind("ANNOTATION/*"):
            annotation_id = element.attrib["ANNOTATION_ID"]
            label = element.findtext("ANNOTATION_VALUE", "")
            if label.strip():
                start, end = (Time(origin_s + time_s) for time_s in spans.get(annotation_id, NO_TIME))
                where = f"{path}, annotation {annotation_id}"
                yield Annotation(where, video, start, end, label, name, may_be_predicted=may_be_predicted)


def _linked_video(root: Element, videos: Videos) -> tuple[VideoReference, float]:
    """Return the video and the time in it at which the tiers begin. Linked files play side by side."""
    media = root.findall("HEADER/MEDIA_DESCRIPTOR")
    pictures = [element for element in media if not element.get("MIME_TYPE", "").startswith("audio")]
    known = [element for element in pictures if videos.named(element.get("MEDIA_URL", ""))]
    if not media:
        return VideoReference(), 0.0
    chosen = (known or pictures or media)[0]
    names = (chosen.get("MEDIA_URL", ""),) if pictures else ()
    return VideoReference(names), int(chosen.get("TIME_ORIGIN", 0)) / 1000


def _aligned_spans(root: Element) -> SpansById:
    """Annotations that share slots without a time divide the time between the slots around them evenly."""
    timed_slots = [slot for slot in root.iter("TIME_SLOT") if slot.get("TIME_VALUE")]
    slots = {slot.get("TIME_SLOT_ID"): int(slot.attrib["TIME_VALUE"]) / 1000 for slot in timed_slots}
    spans: SpansById = {}
    for tier in root.iterfind("TIER"):
        elements = tier.findall("ANNOTATION/ALIGNABLE_ANNOTATION")
        by_start = {element.get("TIME_SLOT_REF1"): element for element in elements}
        by_untimed_start = {start: element for start, element in by_start.items() if start not in slots}
        for first in elements:
            start = first.get("TIME_SLOT_REF1")
            if start not in slots:
                continue
            chain = [first]
            end = first.get("TIME_SLOT_REF2")
            while end in by_untimed_start:
                chain.append(by_untimed_start.pop(end))
                end = chain[-1].get("TIME_SLOT_REF2")
            if end in slots:
                spans |= _divided(chain, slots[start], slots[end])

        for element in elements:  # a tier below this one may begin or end at these slots
            if span := spans.get(element.attrib["ANNOTATION_ID"]):
                slots[element.get("TIME_SLOT_REF1")] = span[0]
                slots[element.get("TIME_SLOT_REF2")] = span[1]
    return spans


def _reference_spans(root: Element, aligned: SpansById) -> SpansById:
    """A reference annotation has its parent's time, which the siblings on one tier share out."""
    children = defaultdict[str | None, dict[Element, list[Element]]](dict)
    for tier in root.iterfind("TIER"):
        for element in tier.iterfind("ANNOTATION/REF_ANNOTATION"):
            children[element.get("ANNOTATION_REF")].setdefault(tier, []).append(element)

    spans = dict(aligned)
    parents = list(aligned)
    while parents:
        parent = parents.pop()
        for siblings in children.pop(parent, {}).values():
            shares = _divided(_in_order(siblings), *spans[parent])
            spans |= shares
            parents += shares
    return spans


def _in_order(siblings: Sequence[Element]) -> list[Element]:
    following = {element.get("PREVIOUS_ANNOTATION"): element for element in siblings}
    chain = []
    previous = None
    while previous in following:
        chain.append(following.pop(previous))
        previous = chain[-1].get("ANNOTATION_ID")
    return chain


def _divided(chain: Sequence[Element], start_s: float, end_s: float) -> SpansById:
    edges = [start_s + (end_s - start_s) * number / len(chain) for number in range(len(chain))] + [end_s]
    return {element.attrib["ANNOTATION_ID"]: (edges[number], edges[number + 1]) for number, element in enumerate(chain)}
