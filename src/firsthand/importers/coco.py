"""Labelled frames in COCO's format: a folder of images with a `labels.json`."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from firsthand.base.errors import InputError
from firsthand.base.geometry import Box, Side, area, clipped, in_pixels, side_named
from firsthand.base.outputs import save_file

LABELS_FILE = "labels.json"


@dataclass(frozen=True)
class Region:
    box: Box
    name: str | None = None
    segmentation: Any = None  # COCO polygons or run lengths, in pixels


@dataclass(frozen=True)
class LabelledHand:
    side: Side | None
    region: Region
    held: tuple[Region, ...] | None  # main object first; empty for a free hand; None when unknown


@dataclass(frozen=True)
class LabelledFrame:
    path: Path
    size: tuple[int, int]
    group: str
    hands: tuple[LabelledHand, ...]  # the wearer's only


def read_coco(path: Path) -> list[LabelledFrame]:
    """Read a COCO file, or the `labels.json` of a folder. Images lie beside it, or in `images/`."""
    file = path / LABELS_FILE if path.is_dir() else path
    try:
        document = json.loads(file.read_bytes())
        categories = {entry["id"]: entry["name"].strip().lower() for entry in document["categories"]}
        if "hand" not in categories.values():
            raise InputError(f"{file}: no category is named 'hand'")
        by_image = defaultdict(list)
        for annotation in document["annotations"]:
            by_image[annotation["image_id"]].append(annotation)
        folder = file.parent / "images" if (file.parent / "images").is_dir() else file.parent
        return [_frame(folder, image, by_image[image["id"]], categories) for image in document["images"]]
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except KeyError as error:
        raise InputError(f"{file}: not COCO labels, {error} is missing") from error
    except (ValueError, TypeError, AttributeError, ZeroDivisionError) as error:
        raise InputError(f"{file}: not COCO labels: {error}") from error


def _frame(
    folder: Path, image: Mapping[str, Any], annotations: list[dict[str, Any]], categories: Mapping[int, str]
) -> LabelledFrame:
    width, height = int(image["width"]), int(image["height"])
    regions = {}
    for annotation in annotations:
        x, y, w, h = map(float, annotation["bbox"])
        if not math.isfinite(x + y + w + h):
            raise ValueError(f"annotation {annotation['id']} has the box {annotation['bbox']}")
        box = clipped((x / width, y / height, (x + w) / width, (y + h) / height))
        name = annotation.get("attributes", {}).get("name")
        regions[_id(annotation["id"])] = Region(box, name, annotation.get("segmentation") or None)
    hands = []
    for annotation in annotations:
        attributes, region = annotation.get("attributes", {}), regions[_id(annotation["id"])]
        is_hand = categories[annotation["category_id"]] == "hand"
        if is_hand and not _is_false(attributes.get("wearer")) and area(region.box):
            side = side_named(attributes["side"]) if attributes.get("side") else None
            hands.append(LabelledHand(side, region, _held(attributes, regions)))
    group = str(image.get("group", ""))
    return LabelledFrame(folder / image["file_name"], (width, height), group, tuple(hands))


def _id(value: object) -> str:
    """Labelling tools give an attribute as a number or as text."""
    return str(value).strip().removesuffix(".0")


def _is_false(value: object) -> bool:
    return str(value).strip().lower() in ("false", "no", "0")


def _held(attributes: Mapping[str, Any], regions: Mapping[str, Region]) -> tuple[Region, ...] | None:
    holds = attributes.get("holds")
    if holds in (None, "", []):
        return () if _is_false(attributes.get("contact")) else None
    ids = [_id(one) for one in (holds if isinstance(holds, list) else [holds])]
    if unknown := set(ids) - regions.keys():
        raise ValueError(f"a hand holds annotation {unknown.pop()}, which is not in its image")
    return tuple(regions[one] for one in ids)


def write_coco(frames: Iterable[LabelledFrame], folder: Path, *, overwrite: bool = False) -> None:
    """Write `labels.json` for frames whose images already lie in `folder`."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []

    def add(region: Region, size: tuple[int, int], category: int, attributes: dict[str, Any]) -> int:
        x0, y0, x1, y1 = in_pixels(region.box, size)
        annotations.append(
            {
                "id": len(annotations) + 1,
                "image_id": len(images),
                "category_id": category,
                "bbox": [round(value, 1) for value in (x0, y0, x1 - x0, y1 - y0)],
                "segmentation": region.segmentation or [],
                "attributes": attributes,
            }
        )
        return len(annotations)

    for frame in frames:
        width, height = frame.size
        entry = {"file_name": frame.path.name, "width": width, "height": height, "group": frame.group}
        images.append({"id": len(images) + 1, **entry})
        for hand in frame.hands:
            attributes: dict[str, Any] = {"side": hand.side}
            if hand.held is not None:
                attributes["contact"] = bool(hand.held)
                attributes["holds"] = [add(one, frame.size, 2, {"name": one.name}) for one in hand.held]
            add(hand.region, frame.size, 1, attributes)
    categories = [{"id": 1, "name": "hand"}, {"id": 2, "name": "object"}]
    document = {"categories": categories, "images": images, "annotations": annotations}
    save_file(folder / LABELS_FILE, json.dumps(document, separators=(",", ":")).encode(), overwrite=overwrite)


def run_lengths(mask: np.ndarray) -> dict[str, list[int]]:
    """A boolean [height, width] mask as COCO run lengths: down the columns, starting with a gap."""
    flat = np.concatenate([[False], mask.ravel(order="F")])
    changes = np.flatnonzero(flat[1:] != flat[:-1])
    return {"size": list(mask.shape), "counts": np.diff(changes, prepend=0, append=mask.size).tolist()}


def mask_of(region: Region, size: tuple[int, int]) -> np.ndarray:
    """A boolean [height, width] mask. Without a segmentation, the ellipse within the box stands in."""
    if isinstance(region.segmentation, dict):
        counts = region.segmentation["counts"]
        counts = _unpacked(counts) if isinstance(counts, str) else counts
        return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(size).T
    canvas = Image.new("1", size)
    if region.segmentation is None:
        ImageDraw.Draw(canvas).ellipse(in_pixels(region.box, size), fill=1)
    for polygon in region.segmentation or ():
        ImageDraw.Draw(canvas).polygon(polygon, fill=1)
    return np.array(canvas)


def _unpacked(text: str) -> list[int]:
    """COCO's compact counts: signed groups of five bits, as differences from the count two back."""
    counts: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in text):
        value |= (code & 0x1F) << shift
        shift += 5
        if not code & 0x20:
            value -= (1 << shift) if code & 0x10 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts
