"""Turning the project's labels, which only refer to public footage, into labelled frames with masks."""

import hashlib
import io
import json
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from firsthand.base.errors import InputError
from firsthand.base.geometry import clipped
from firsthand.base.outputs import check_output, make_folder, save_cache
from firsthand.base.run_lengths import run_lengths
from firsthand.heads.coco_output import write_coco
from firsthand.heads.sam import SamSegmenter
from firsthand.importers.coco import LABELS_FILE, LabelledFrame, LabelledHand, Region
from firsthand.video.frame import TIME_TOLERANCE_S
from firsthand.video.images import read_image
from firsthand.video.source import Source

# One line of a labels file: `source`, `time_s` (None for a still image), `group` and `hands`.
FrameReference = dict[str, Any]
EVERY_FRAME_HZ = 1000.0


def extract_frames(
    labels: Path, data: Path, folder: Path, progress: Callable[[int, int], None], *, overwrite: bool = False
) -> None:
    """Write a COCO folder for the JSON lines in `labels`. A second run makes only the missing masks."""
    try:
        references = [json.loads(line) for line in labels.read_bytes().splitlines() if line.strip()]
        references.sort(key=lambda reference: (reference["source"], reference["time_s"] or 0))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{labels}: not a file of frame references: {error}") from error
    check_output(folder / LABELS_FILE, overwrite=overwrite, inputs=[labels])
    make_folder(folder / "masks")
    load_segmenter = cache(SamSegmenter)
    frames = []
    for source, of_source in groupby(references, key=lambda reference: reference["source"]):
        for reference, picture in referenced_pictures(data / source, list(of_source)):
            digest = hashlib.sha256(json.dumps([source, reference["time_s"], reference["hands"]]).encode())
            image_file = folder / f"{digest.hexdigest()[:16]}.jpg"
            mask_file = folder / "masks" / f"{image_file.stem}.json"
            if not image_file.exists():
                jpeg = io.BytesIO()
                picture.save(jpeg, "JPEG", quality=90)
                save_cache(image_file, jpeg.getvalue())
            if not mask_file.exists():
                segmentations = _segmentations(load_segmenter(), picture, reference)
                save_cache(mask_file, json.dumps(segmentations).encode())
            hands = _labelled_hands(reference, json.loads(mask_file.read_text(encoding="utf-8")))
            frames.append(LabelledFrame(image_file, picture.size, reference["group"], hands))
            progress(len(frames), len(references))
    write_coco(frames, folder, overwrite=overwrite)


def referenced_pictures(path: Path, references: list[FrameReference]) -> Iterator[tuple[FrameReference, Image.Image]]:
    """Yield each reference to one video or image with its picture. The references are in time order."""
    if references[0]["time_s"] is None:
        yield from ((reference, read_image(path)) for reference in references)
        return
    frames = Source([path]).frames(EVERY_FRAME_HZ)
    for reference in references:
        earliest_s = reference["time_s"] - TIME_TOLERANCE_S
        frame = next((later for later in frames if later.time_s >= earliest_s), None)
        if frame is None:
            raise InputError(f"{path}: it has no frame at {reference['time_s']} s")
        yield reference, frame.picture


def _segmentations(segmenter: SamSegmenter, picture: Image.Image, reference: FrameReference) -> list[Any]:
    """Return the run lengths of each hand and then what it holds, each cut to its box. None for an empty mask."""
    prompts = []
    for hand in reference["hands"]:
        prompts += [hand, *(hand["held"] or ())]
    if not prompts:
        return []
    boxes = [prompt["box"] for prompt in prompts]
    points = [prompt["point"] for prompt in prompts]
    masks = segmenter.masks(picture, boxes, points)
    height, width = masks.shape[1:]
    ys = (np.arange(height) + 0.5) / height
    xs = (np.arange(width) + 0.5) / width
    for mask, prompt in zip(masks, prompts, strict=True):
        x0, y0, x1, y1 = prompt["box"]
        mask &= ((ys >= y0) & (ys <= y1))[:, None] & (xs >= x0) & (xs <= x1)
    return [run_lengths(mask) if mask.any() else None for mask in masks]


def _labelled_hands(reference: FrameReference, segmentations: list[Any]) -> tuple[LabelledHand, ...]:
    """Join a reference's hands and objects with their segmentations, which are in the order of the labels."""
    remaining = iter(segmentations)

    def next_region(label: dict[str, Any]) -> Region:
        return Region(clipped(label["box"]), label.get("name"), next(remaining))

    hands = []
    for hand in reference["hands"]:
        region = next_region(hand)
        held = None if hand["held"] is None else tuple(map(next_region, hand["held"]))
        hands.append(LabelledHand(hand["side"], region, held))
    return tuple(hands)
