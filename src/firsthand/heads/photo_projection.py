"""Fitting the projection under which a photo of a thing is most like the thumbnails of it."""

import io
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

import torch
from PIL import Image, ImageEnhance
from torch import Tensor
from torch.nn import functional as F

from firsthand.base.errors import InputError
from firsthand.base.geometry import Box, clipped
from firsthand.heads.output import checked_saver
from firsthand.heads.projections import fit_objects
from firsthand.importers.coco import read_coco
from firsthand.perception.features import Projection
from firsthand.perception.models import backbone_file
from firsthand.perception.photos import PHOTO_FEATURE_SIZE, CropDescriber
from firsthand.perception.thumbnails import OBJECT_SIDE, cropped
from firsthand.perception.weights import weights_bytes
from firsthand.video.images import read_image

STEPS = 150  # longer fits the training objects better, and others worse
PAIRS = 512
TEMPERATURE = 0.07
FRAMES_AT_ONCE = 32


def fit_photo_projection(
    labels: Sequence[Path], output: Path, progress: Callable[[str, float, float], None], *, overwrite: bool = False
) -> None:
    frames = [frame for path in labels for frame in read_coco(path)]
    save = checked_saver(output, overwrite, labels, frames, [backbone_file()])

    describer = CropDescriber()
    rng = random.Random(0)
    things: list[Hashable] = []
    described = []
    for first in range(0, len(frames), FRAMES_AT_ONCE):
        crops = []
        for frame in frames[first : first + FRAMES_AT_ONCE]:
            for held in (one for hand in frame.hands for one in hand.held or ()):
                picture = read_image(frame.path)
                things.append((frame.group, held.name) if held.name else len(things))
                crops += [cropped(picture, held.box), _spoiled(picture, held.box, rng)]
        described += [describer.describe(crops)] if crops else []
        progress("crops", first, len(frames))
    if len(set(things)) <= PHOTO_FEATURE_SIZE:
        raise InputError(f"{labels[0]}: more than {PHOTO_FEATURE_SIZE} different held objects must be labelled")
    clean, spoiled = torch.cat(described).unflatten(0, (-1, 2)).unbind(1)
    projection = Projection(describer.size, PHOTO_FEATURE_SIZE)
    fit_objects(projection, [*zip(things, clean, strict=True), *zip(things, spoiled, strict=True)])
    _contrast(projection, things, clean, spoiled, rng)
    save(weights_bytes(projection))


def _spoiled(picture: Image.Image, box: Box, rng: random.Random) -> Image.Image:
    """As a thumbnail might be: loosely cut, small, turned and in other light."""
    sizes = (box[0] - box[2], box[1] - box[3], box[2] - box[0], box[3] - box[1])
    crop = cropped(
        picture, clipped(edge + size * rng.uniform(-0.15, 0.35) for edge, size in zip(box, sizes, strict=True))
    )
    crop.thumbnail((rng.randint(48, OBJECT_SIDE),) * 2)
    crop = ImageEnhance.Brightness(crop).enhance(rng.uniform(0.75, 1.3))
    crop.rotate(rng.choice([0, 0, 90, 270]), expand=True).save(file := io.BytesIO(), "JPEG", quality=72)
    return Image.open(file).convert("RGB")


def _contrast(
    projection: Projection, things: list[Hashable], clean: Tensor, spoiled: Tensor, rng: random.Random
) -> None:
    """Each clean crop must pick a spoiled one of the same thing out of a batch."""
    views, counts = defaultdict(list), Counter(things)
    for number, thing in enumerate(things):
        views[thing].append(number)
    identity = torch.tensor([views[thing][0] for thing in things])
    weights = [counts[thing] ** -0.5 for thing in things]
    axes = projection.axes.clone().requires_grad_()
    optimiser = torch.optim.Adam([axes], 3e-4)
    torch.manual_seed(0)
    for _ in range(STEPS):
        asked = rng.choices(range(len(things)), weights, k=PAIRS)
        stored = [rng.choice(views[things[number]]) for number in asked]
        photos, thumbnails = (
            F.normalize(F.dropout(crops - projection.centre, 0.2) @ axes) for crops in (clean[asked], spoiled[stored])
        )
        also_right = (identity[asked][:, None] == identity[stored]).fill_diagonal_(False)
        logits = (photos @ thumbnails.T / TEMPERATURE).masked_fill(also_right, -torch.inf)
        optimiser.zero_grad()
        F.cross_entropy(logits, torch.arange(PAIRS)).backward()
        optimiser.step()
    projection.axes = axes.detach()
