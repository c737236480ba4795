"""Fitting the projections that make features of one thing alike, and of different things unlike."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import torch
from torch import Tensor

from firsthand.formats.coco import LabelledFrame
from firsthand.geometry import iou
from firsthand.perception.features import (
    FEATURE_SIZE,
    Projection,
    Projections,
    describe_object,
    describe_place,
    foreground,
)
from firsthand.perception.network import Network, patch_cover
from firsthand.video.images import read_image

Described = list[tuple[Hashable, Tensor]]  # descriptions, each under the thing that it shows
SAME_THING_IOU = 0.4
# In units of the mean variance within a thing. More trusts the training things less.
OBJECT_SHRINKAGE = 2.0
PLACE_SHRINKAGE = 2.0


def fit_projections(
    projections: Projections, network: Network, frames: Sequence[LabelledFrame], progress: Callable[[int, int], None]
) -> None:
    objects, places = describe_frames(network, frames, progress)
    fit_projection(projections.objects, objects, OBJECT_SHRINKAGE)
    fit_projection(projections.places, places, PLACE_SHRINKAGE)


def describe_frames(
    network: Network, frames: Sequence[LabelledFrame], progress: Callable[[int, int], None]
) -> tuple[Described, Described]:
    """Objects go by their group and name, and places by their clip. Anything else stands alone."""
    objects: Described = []
    places: Described = []
    for number, frame in enumerate(frames, start=1):
        (view,) = network.look([read_image(frame.path)])
        places.append((frame.clip or object(), describe_place(view, foreground(view))))
        labelled = [region for hand in frame.hands for region in hand.held or ()]
        for held in (one for hand in view.hands for one in hand.objects[:1]):
            names = [region.name for region in labelled if iou(region.box, held.box) >= SAME_THING_IOU]
            if names:
                thing = (frame.group, names[0]) if names[0] else object()
                objects.append((thing, describe_object(view, patch_cover(held.mask))))
        progress(number, len(frames))
    return objects, places


def fit_projection(projection: Projection, described: Described, shrinkage: float) -> None:
    """Whiten what varies within a thing, then keep the directions in which things differ most."""
    by_thing = defaultdict(list)
    for thing, description in described:
        by_thing[thing].append(description)
    if len(by_thing) <= FEATURE_SIZE:
        return  # too few things to estimate the directions from
    groups = [torch.stack(members).double() for members in by_thing.values()]
    means = torch.stack([members.mean(0) for members in groups])
    # The root keeps an object with hundreds of frames from drowning the rest.
    spread = torch.cat([(members - members.mean(0)) / len(members) ** 0.25 for members in groups])
    variances, directions = torch.linalg.eigh(spread.T @ spread)
    whitening = directions / (variances / variances.mean().clamp(min=1e-9) + shrinkage).sqrt()
    kept = torch.linalg.svd((means - means.mean(0)) @ whitening, full_matrices=False).Vh[:FEATURE_SIZE]
    projection.centre, projection.axes = means.mean(0).float(), (whitening @ kept.T).float()
