"""People's action labels, from any label file, as records on a memory's timelines."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from firsthand.base.errors import InputError, SettingError
from firsthand.base.names import Spellings, clean_label
from firsthand.base.records import Action
from firsthand.importers.labels.annotation import located
from firsthand.importers.labels.dispatch import read_annotations
from firsthand.importers.labels.placement import PlacedAnnotation, counted, place
from firsthand.importers.labels.readings import SLIP_S
from firsthand.importers.labels.tiers import check_groups_apart, choose_tier
from firsthand.importers.labels.videos import Videos

SAME_TIME_S = 0.005  # exports round to the millisecond, and may move an edge by one more

logger = logging.getLogger(__name__)


def read_actions(
    paths: Sequence[Path], videos: Videos, tier: str | None = None, predictions: Sequence[Action] = ()
) -> list[Action]:
    """Return the files' actions in order of recording and start, without overlaps.

    A label has one spelling, whatever its letter case. `predictions` are the memory's own: by them, a prediction
    is known in an export that did not mark it.
    """
    placed = [span for path in paths for span in _read_file(path, videos, tier, predictions)]
    spellings = Spellings()
    labelled: dict[Action, str] = {}
    for span in placed:
        with located(span.annotation.where):
            action = _as_action(span, videos)
        label = spellings.of(action.label)
        if action.start_s < action.end_s:
            labelled.setdefault(replace(action, label=label), span.annotation.where)

    ordered = sorted(labelled, key=lambda action: (action.recording, action.start_s, -action.end_s))
    _report_overlaps(ordered, labelled)
    by_recording = groupby(ordered, lambda action: action.recording)
    return [piece for _, actions in by_recording for piece in _latest_on_top(actions)]


def _read_file(path: Path, videos: Videos, tier: str | None, predictions: Sequence[Action]) -> list[PlacedAnnotation]:
    annotations = read_annotations(path, videos)
    if not annotations:
        raise InputError(f"{path}: it holds no labels")
    placed = place(path, choose_tier(path, annotations, tier), videos)

    spans = [span for span in placed if span.start_s < span.end_s]
    if not spans:
        raise InputError(
            f"{placed[0].annotation.where}: it ends where it starts, and no label in the file has a length"
        )
    if points := len(placed) - len(spans):
        logger.warning("%s: left out %s of no length", path, counted(points, "label"))
    if tier is None:
        spans = _without_unmarked_predictions(path, spans, predictions)
    check_groups_apart(path, sorted(spans, key=lambda span: (span.extent.recording, span.start_s)))
    return spans


def _without_unmarked_predictions(
    path: Path, spans: list[PlacedAnnotation], predictions: Sequence[Action]
) -> list[PlacedAnnotation]:
    """firsthand 0.3.0 exported predictions to ELAN and BORIS like any action. Those left untouched are still known."""
    by_start = {
        (action.recording, round((action.start_s + shift_s) / SAME_TIME_S)): action
        for action in predictions
        for shift_s in (-SAME_TIME_S, 0, SAME_TIME_S)
    }

    def is_prediction(span: PlacedAnnotation) -> bool:
        action = by_start.get((span.extent.recording, round(span.start_s / SAME_TIME_S)))
        return bool(action and action.label == span.annotation.label and abs(action.end_s - span.end_s) < SAME_TIME_S)

    kept = [span for span in spans if not (span.annotation.may_be_predicted and is_prediction(span))]
    if count := len(spans) - len(kept):
        message = "%s: left out %s that the memory has as predictions; to accept them, name their tier with --tier"
        logger.warning(message, path, counted(count, "action"))
    return kept


def _as_action(span: PlacedAnnotation, videos: Videos) -> Action:
    recording = videos.recordings[span.extent.recording]
    if span.end_s >= recording.duration_s + SLIP_S:
        raise SettingError(f"it runs to {span.end_s:g} s, but {recording.name} lasts {recording.duration_s:.1f} s")
    end_s = min(span.end_s, recording.duration_s)
    return Action(0, recording.id, span.start_s, end_s, clean_label(span.annotation.label), predicted=False)


def _report_overlaps(ordered: Sequence[Action], places: dict[Action, str]) -> None:
    overlaps = []
    furthest: Action | None = None
    for action in ordered:
        if furthest is None or furthest.recording != action.recording:
            furthest = action
            continue
        if furthest.end_s - action.start_s >= SLIP_S:
            overlaps.append((furthest, action))
        if action.end_s > furthest.end_s:
            furthest = action
    if overlaps:
        earlier, later = overlaps[0]
        shared = f"from {later.start_s:g} to {min(earlier.end_s, later.end_s):g} s"
        problem = f"{places[later]}: {later.label!r} overlaps {earlier.label!r} {shared}"
        logger.warning("%s; the label that starts later is kept there (%s)", problem, counted(len(overlaps), "overlap"))


def _latest_on_top(actions: Iterable[Action]) -> Iterator[Action]:
    """Give each moment to the action that started last. One that was interrupted goes on afterwards.

    `actions` are of one recording, in order of start.
    """
    running: list[Action] = []
    now_s = 0.0
    for following in (*actions, None):
        until_s = following.start_s if following else float("inf")
        while running and now_s < until_s:
            action = running[-1]
            end_s = min(action.end_s, until_s)
            is_leftover = now_s > action.start_s and action.end_s - now_s < SLIP_S
            if end_s > now_s and not is_leftover:
                yield replace(action, start_s=now_s, end_s=end_s)
                now_s = end_s
            if action.end_s <= until_s or is_leftover:
                running.pop()
        if following:
            running.append(following)
            now_s = following.start_s
