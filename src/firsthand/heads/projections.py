"""Fitting the projections that make features of one thing alike, and of different things unlike."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial

import torch
from torch import Tensor

from firsthand.base.geometry import iou
from firsthand.importers.coco import LabelledFrame
from firsthand.perception import batching
from firsthand.perception.features import (
    FEATURE_SIZE,
    Projection,
    Projections,
    describe_object,
    describe_place,
    foreground,
)
from firsthand.perception.network import PerceptionNetwork, patch_cover
from firsthand.video.images import read_image

SAME_THING_IOU = 0.4
# In units of the nuisance's mean variance. More trusts the training frames less.
OBJECT_SHRINKAGE = 2.0
PLACE_SHRINKAGE = 10.0

# Descriptions [width], each with the key of the thing or the room that it shows.
KeyedDescriptions = list[tuple[Hashable, Tensor]]


def fit_projections(
    projections: Projections,
    network: PerceptionNetwork,
    frames: Sequence[LabelledFrame],
    progress: Callable[[int, int], None],
) -> None:
    """Fit the projections of objects and places, in place, to what the network finds in labelled frames."""
    objects, places = describe_frames(network, frames, progress)
    fit_objects(projections.objects, objects)
    fit_places(projections.places, places)


def describe_frames(
    network: PerceptionNetwork, frames: Sequence[LabelledFrame], progress: Callable[[int, int], None]
) -> tuple[KeyedDescriptions, KeyedDescriptions]:
    """Describe the objects, keyed by group and name (an unnamed one stands alone), and the scenes, keyed by group."""
    objects: KeyedDescriptions = []
    places: KeyedDescriptions = []
    results = batching.perceive_all(network, (partial(read_image, frame.path) for frame in frames))
    for number, (frame, perceived) in enumerate(zip(frames, results, strict=True), start=1):
        places.append((frame.group, describe_place(perceived, foreground(perceived))))
        labelled = [region for hand in frame.hands for region in hand.held or ()]
        main_objects = [hand.objects[0] for hand in perceived.hands if hand.objects]
        for held in main_objects:
            names = [region.name for region in labelled if iou(region.box, held.box) >= SAME_THING_IOU]
            if names:
                thing = (frame.group, names[0]) if names[0] else object()
                objects.append((thing, describe_object(perceived, patch_cover(held.mask))))
        progress(number, len(frames))
    return objects, places


def fit_objects(projection: Projection, described: KeyedDescriptions) -> None:
    """Fit a projection that plays down what changes between views of one object: its pose, its grip, the light.

    With too few objects it is left as it is.
    """
    things = _stack_by_key(described)
    if len(things) > FEATURE_SIZE:
        # The root keeps an object with hundreds of frames from drowning the rest.
        nuisance = torch.cat([(views - views.mean(0)) / len(views) ** 0.25 for views in things])
        _fit(projection, torch.stack([views.mean(0) for views in things]), nuisance, OBJECT_SHRINKAGE)


def fit_places(projection: Projection, described: KeyedDescriptions) -> None:
    """Fit a projection that plays down what all places in one room share, such as its light and the camera.

    With too few frames it is left as it is.
    """
    if len(described) > FEATURE_SIZE:
        rooms = _stack_by_key(described)
        scenes = torch.cat(rooms)
        nuisance = torch.stack([(room.mean(0) - scenes.mean(0)) * len(room) ** 0.25 for room in rooms])
        _fit(projection, scenes, nuisance, PLACE_SHRINKAGE)


def _stack_by_key(described: KeyedDescriptions) -> list[Tensor]:
    """Return the descriptions of each key as [members, width], in float64."""
    groups = defaultdict(list)
    for key, description in described:
        groups[key].append(description)
    return [torch.stack(members).double() for members in groups.values()]


def _fit(projection: Projection, samples: Tensor, nuisance: Tensor, shrinkage: float) -> None:
    """Whiten the nuisance, then keep the directions in which the samples differ most."""
    variances, directions = torch.linalg.eigh(nuisance.T @ nuisance)
    whitening = directions / (variances / variances.mean().clamp(min=1e-9) + shrinkage).sqrt()
    mean = samples.mean(0)
    components = torch.linalg.svd((samples - mean) @ whitening, full_matrices=False).Vh
    kept = components[: projection.axes.shape[1]]
    projection.centre = mean.float()
    projection.axes = (whitening @ kept.T).float()
