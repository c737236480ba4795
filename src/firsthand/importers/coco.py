"""Labelled frames in COCO's format: a folder of images with a `labels.json`."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from firsthand.base.errors import InputError
from firsthand.base.geometry import Box, Side, area, clipped, in_pixels, side_named
from firsthand.base.run_lengths import mask_from_run_lengths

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


def mask_of(region: Region, size: tuple[int, int]) -> np.ndarray:
    """A boolean [height, width] mask. Without a segmentation, the ellipse within the box stands in."""
    if isinstance(region.segmentation, dict):
        return mask_from_run_lengths(region.segmentation["counts"], size)
    canvas = Image.new("1", size)
    if region.segmentation is None:
        ImageDraw.Draw(canvas).ellipse(in_pixels(region.box, size), fill=1)
    for polygon in region.segmentation or ():
        ImageDraw.Draw(canvas).polygon(polygon, fill=1)
    return np.array(canvas)
