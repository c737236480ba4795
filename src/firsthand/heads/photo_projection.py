"""Fitting the projection under which a photo of a thing is most like the thumbnails of it."""

import io
import random
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

import torch
from PIL import Image, ImageEnhance
from torch import Tensor
from torch.nn import functional as F

from firsthand.base.errors import InputError
from firsthand.base.geometry import Box, clipped
from firsthand.base.spans import grouped
from firsthand.heads.output import checked_saver
from firsthand.heads.projections import fit_objects
from firsthand.importers.coco import LabelledFrame, read_coco
from firsthand.perception.features import Projection
from firsthand.perception.models import backbone_file
from firsthand.perception.photos import PHOTO_FEATURE_SIZE, CropDescriber
from firsthand.perception.thumbnails import OBJECT_SIDE, cropped
from firsthand.perception.weights import weights_bytes
from firsthand.video.images import read_image

STEPS = 150  # longer fits the training objects better, and others worse
PAIRS = 512
TEMPERATURE = 0.07
DROPOUT = 0.2
FRAMES_AT_ONCE = 32


def fit_photo_projection(
    labels: Sequence[Path], output: Path, progress: Callable[[str, float, float], None], *, overwrite: bool = False
) -> None:
    """Fit the projection of `PhotoEncoder` to the held objects in COCO `labels`, and save it as `output`."""
    frames = [frame for path in labels for frame in read_coco(path)]
    save = checked_saver(output, overwrite, labels, frames, [backbone_file()])

    describer = CropDescriber()
    rng = random.Random(0)
    things, descriptions = _describe_held_objects(describer, frames, rng, progress)
    if len(set(things)) <= PHOTO_FEATURE_SIZE:
        raise InputError(f"{labels[0]}: more than {PHOTO_FEATURE_SIZE} different held objects must be labelled")
    clean, degraded = torch.cat(descriptions).unflatten(0, (-1, 2)).unbind(1)
    projection = Projection(describer.size, PHOTO_FEATURE_SIZE)
    fit_objects(projection, [*zip(things, clean, strict=True), *zip(things, degraded, strict=True)])
    _train_contrastively(projection, things, clean, degraded, rng)
    save(weights_bytes(projection))


def _describe_held_objects(
    describer: CropDescriber,
    frames: Sequence[LabelledFrame],
    rng: random.Random,
    progress: Callable[[str, float, float], None],
) -> tuple[list[Hashable], list[Tensor]]:
    """Return which thing each held object is, and batches of descriptions: its clean crop, then a degraded one."""
    things: list[Hashable] = []
    descriptions = []
    for first in range(0, len(frames), FRAMES_AT_ONCE):
        crops = []
        for frame in frames[first : first + FRAMES_AT_ONCE]:
            held_objects = [held for hand in frame.hands for held in hand.held or ()]
            for held in held_objects:
                picture = read_image(frame.path)
                things.append((frame.group, held.name) if held.name else len(things))  # an unnamed one stands alone
                crops += [cropped(picture, held.box), _degraded_crop(picture, held.box, rng)]
        if crops:
            descriptions.append(describer.describe(crops))
        progress("crops", first, len(frames))
    return things, descriptions


def _degraded_crop(picture: Image.Image, box: Box, rng: random.Random) -> Image.Image:
    """Return a crop as a thumbnail might be: loosely cut, small, turned and in other light."""
    x0, y0, x1, y1 = box
    outwards = (x0 - x1, y0 - y1, x1 - x0, y1 - y0)
    loose_box = clipped(edge + size * rng.uniform(-0.15, 0.35) for edge, size in zip(box, outwards, strict=True))
    crop = cropped(picture, loose_box)
    side = rng.randint(48, OBJECT_SIDE)
    crop.thumbnail((side, side))
    crop = ImageEnhance.Brightness(crop).enhance(rng.uniform(0.75, 1.3))
    crop = crop.rotate(rng.choice([0, 0, 90, 270]), expand=True)
    jpeg = io.BytesIO()
    crop.save(jpeg, "JPEG", quality=72)
    return Image.open(jpeg).convert("RGB")


def _train_contrastively(
    projection: Projection, things: list[Hashable], clean: Tensor, degraded: Tensor, rng: random.Random
) -> None:
    """Refine a projection in place, so that each clean crop picks a degraded one of the same thing out of a batch."""
    views = grouped(range(len(things)), things.__getitem__)
    identity = torch.tensor([views[thing][0] for thing in things])
    weights = [len(views[thing]) ** -0.5 for thing in things]
    axes = projection.axes.clone().requires_grad_()
    optimiser = torch.optim.Adam([axes], 3e-4)
    torch.manual_seed(0)
    for _ in range(STEPS):
        asked = rng.choices(range(len(things)), weights, k=PAIRS)
        stored = [rng.choice(views[things[number]]) for number in asked]
        photos = F.normalize(F.dropout(clean[asked] - projection.centre, DROPOUT) @ axes)
        thumbnails = F.normalize(F.dropout(degraded[stored] - projection.centre, DROPOUT) @ axes)
        also_right = (identity[asked][:, None] == identity[stored]).fill_diagonal_(False)
        logits = (photos @ thumbnails.T / TEMPERATURE).masked_fill(also_right, -torch.inf)
        optimiser.zero_grad()
        F.cross_entropy(logits, torch.arange(PAIRS)).backward()
        optimiser.step()
    projection.axes = axes.detach()
