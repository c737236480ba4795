"""Labelled frames in COCO's format: a folder of images with a `labels.json`."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from firsthand.base.errors import InputError
from firsthand.base.geometry import Box, Side, area, clipped, in_pixels, side_named
from firsthand.base.run_lengths import mask_from_run_lengths
from firsthand.base.spans import grouped
from firsthand.importers.json_shapes import to_shape

LABELS_FILE = "labels.json"


@dataclass(frozen=True)
class Region:
    """A labelled hand or object."""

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
    """An image file of `size` (width, height) pixels, and its labels."""

    path: Path
    size: tuple[int, int]
    group: str
    hands: tuple[LabelledHand, ...]  # the wearer's only


@dataclass
class _CocoCategory:
    id: int | float | str
    name: str


@dataclass
class _CocoImage:
    id: int | float | str
    file_name: str
    width: float
    height: float
    group: Any = ""


@dataclass
class _CocoAnnotation:
    id: int | float | str
    image_id: int | float | str
    category_id: int | float | str
    bbox: tuple[float, float, float, float]  # left, top, width and height, in pixels
    segmentation: Any = None
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass
class _CocoFile:
    categories: list[_CocoCategory]
    annotations: list[_CocoAnnotation]
    images: list[_CocoImage]


def read_coco(path: Path) -> list[LabelledFrame]:
    """Read a COCO file, or the `labels.json` of a folder. Images lie beside it, or in `images/`."""
    file = path / LABELS_FILE if path.is_dir() else path
    try:
        document = to_shape(json.loads(file.read_bytes()), _CocoFile)
        categories = {category.id: category.name.strip().lower() for category in document.categories}
        if "hand" not in categories.values():
            raise InputError(f"{file}: no category is named 'hand'")
        by_image = grouped(document.annotations, lambda annotation: annotation.image_id)
        folder = file.parent / "images" if (file.parent / "images").is_dir() else file.parent
        return [_frame(folder, image, by_image[image.id], categories) for image in document.images]
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except KeyError as error:
        raise InputError(f"{file}: not COCO labels, {error} is missing") from error
    except (ValueError, OverflowError, ZeroDivisionError) as error:
        raise InputError(f"{file}: not COCO labels: {error}") from error


def _frame(
    folder: Path, image: _CocoImage, annotations: list[_CocoAnnotation], categories: Mapping[Any, str]
) -> LabelledFrame:
    size = (int(image.width), int(image.height))
    regions = {_id(annotation.id): _region(annotation, size) for annotation in annotations}
    hands = []
    for annotation in annotations:
        attributes = annotation.attributes
        region = regions[_id(annotation.id)]
        is_hand = categories[annotation.category_id] == "hand"
        if is_hand and not _is_false(attributes.get("wearer")) and area(region.box):
            side = side_named(attributes["side"]) if attributes.get("side") else None
            hands.append(LabelledHand(side, region, _held(attributes, regions)))
    return LabelledFrame(folder / image.file_name, size, str(image.group), tuple(hands))


def _region(annotation: _CocoAnnotation, size: tuple[int, int]) -> Region:
    if not math.isfinite(sum(annotation.bbox)):
        raise ValueError(f"annotation {annotation.id} has the box {list(annotation.bbox)}")
    width, height = size
    left, top, box_width, box_height = annotation.bbox
    box = clipped((left / width, top / height, (left + box_width) / width, (top + box_height) / height))
    return Region(box, annotation.attributes.get("name"), annotation.segmentation or None)


def _id(value: object) -> str:
    """Labelling tools give an attribute as a number or as text."""
    return str(value).strip().removesuffix(".0")


def _is_false(value: object) -> bool:
    return str(value).strip().lower() in ("false", "no", "0")


def _held(attributes: Mapping[str, Any], regions: Mapping[str, Region]) -> tuple[Region, ...] | None:
    """Return what a hand holds: nothing if it is free, and None if the labels do not say."""
    holds = attributes.get("holds")
    if holds in (None, "", []):
        return () if _is_false(attributes.get("contact")) else None
    if not isinstance(holds, list):
        holds = [holds]
    ids = list(map(_id, holds))
    if unknown := set(ids) - regions.keys():
        raise ValueError(f"a hand holds annotation {unknown.pop()}, which is not in its image")
    return tuple(regions[held_id] for held_id in ids)


def mask_of(region: Region, size: tuple[int, int]) -> np.ndarray:
    """Return a boolean [height, width] mask. Without a segmentation, the ellipse within the box stands in."""
    if isinstance(region.segmentation, dict):
        return mask_from_run_lengths(region.segmentation["counts"], size)
    canvas = Image.new("1", size)
    if region.segmentation is None:
        ImageDraw.Draw(canvas).ellipse(in_pixels(region.box, size), fill=1)
    for polygon in region.segmentation or ():
        ImageDraw.Draw(canvas).polygon(polygon, fill=1)
    return np.array(canvas)
