"""Choosing which of a file's annotations are a person's actions."""

import logging
from collections.abc import Sequence
from pathlib import Path

from firsthand.base.errors import InputError
from firsthand.base.names import PREDICTED_ACTION, name_key
from firsthand.base.spans import overlap_s
from firsthand.importers.labels.annotation import ACTION_TIER, OTHER_OWN_TIERS, Annotation, own_tier
from firsthand.importers.labels.placement import PlacedAnnotation, counted, listed
from firsthand.importers.labels.readings import SLIP_S

HOW_TO_ACCEPT = f'set predicted to false, move them to the action tier, or give --tier "{PREDICTED_ACTION}"'

logger = logging.getLogger(__name__)


def choose_tier(path: Path, annotations: Sequence[Annotation], tier: str | None) -> list[Annotation]:
    """Return the annotations of `tier`, which may also be a category, a subject or a coder, or several with commas.

    Without one, they are those of the tier "action", or else of the only one that firsthand did not write.
    Predictions count only if their tier is named.
    """
    names = _tier_names(annotations)
    wanted: set[str] = set()
    if tier and names:
        is_one_name = name_key(tier) in map(name_key, names)
        wanted = {name_key(tier)} if is_one_name else {name_key(part) for part in tier.split(",")}
        annotations = [annotation for annotation in annotations if wanted <= _names_of(annotation)]
        if not annotations:
            raise InputError(f"{path}: it has no tier {tier!r}; those with annotations are {listed(names)}")
    if PREDICTED_ACTION not in map(own_tier, wanted):
        annotations = _without_predictions(path, annotations)

    tiers = list(dict.fromkeys(annotation.tier for annotation in annotations))
    fitting = [name for name in tiers if name_key(name) in wanted]
    fitting = fitting or [name for name in tiers if name_key(name) in (ACTION_TIER, f"{ACTION_TIER}s")]
    fitting = fitting or [name for name in tiers if own_tier(name) not in OTHER_OWN_TIERS]
    if len({name_key(name) for name in fitting}) != 1:
        raise InputError(
            f"{path}: say with --tier which tier has the actions; those with annotations are {listed(tiers)}"
        )
    others = [name for name in tiers if name not in fitting and own_tier(name) not in OTHER_OWN_TIERS]
    if others and not tier:
        logger.warning(
            "%s: read the tier %r, and left out %s; --tier chooses another", path, fitting[0], listed(others)
        )
    return [annotation for annotation in annotations if annotation.tier in fitting]


def check_groups_apart(path: Path, placed: Sequence[PlacedAnnotation]) -> None:
    """Refuse categories, subjects or coders that run side by side. `placed` is in order of recording and start."""
    furthest: PlacedAnnotation | None = None
    for span in placed:
        if furthest is None or furthest.extent.recording != span.extent.recording:
            furthest = span
            continue
        if overlap_s(furthest, span) >= SLIP_S:
            pairs = zip(furthest.annotation.groups, span.annotation.groups, strict=False)
            for column, (first, second) in enumerate(pairs):
                if name_key(first) != name_key(second):
                    names = sorted({name for other in placed for name in other.annotation.groups[column:][:1] if name})
                    raise InputError(
                        f"{path}: {listed(names)} are coded at once; say with --tier which has the actions"
                    )
        if span.end_s > furthest.end_s:
            furthest = span


def _without_predictions(path: Path, annotations: Sequence[Annotation]) -> list[Annotation]:
    kept = [annotation for annotation in annotations if PREDICTED_ACTION not in map(own_tier, _names_of(annotation))]
    if count := len(annotations) - len(kept):
        message = f"{path}: left out {counted(count, 'predicted action')}; to accept them, {HOW_TO_ACCEPT}"
        if all(own_tier(annotation.tier) in OTHER_OWN_TIERS for annotation in kept):
            raise InputError(f"{message}. It holds no other actions")
        logger.warning("%s", message)
    return kept


def _names_of(annotation: Annotation) -> set[str]:
    return {name_key(name) for name in (annotation.tier, *annotation.groups)}


def _tier_names(annotations: Sequence[Annotation]) -> list[str]:
    names = (name for annotation in annotations for name in (annotation.tier, *annotation.groups) if name)
    return list(dict.fromkeys(names))
