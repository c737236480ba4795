"""Training an action model on a memory, with a score from labels that it did not see."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from firsthand import actions
from firsthand.actions.train.training import check_model_path
from firsthand.base.errors import InputError, SettingError
from firsthand.base.hardware import one_thread
from firsthand.base.records import Action
from firsthand.base.spans import grouped
from firsthand.corrections.actions import uncovered
from firsthand.steps import holdout
from firsthand.steps.features import LONGEST_CONTEXT_S, MODALITIES, modalities_of
from firsthand.steps.videos import video_of
from firsthand.store.reader import reading

Progress = Callable[[str, float, float], None]
GENTLE = {"epoch_steps": 15, "learning_rate": 7e-4, "dropout": 0.4, "recent_snippets": 2}
ANTICIPATING = GENTLE | {"spanning_snippets": (3,), "pooling": "mean", "coupling": "separate", "length_given": False}
# With hundreds of labels and not thousands, what lies around a segment teaches the room and not the action.
WITHIN_THE_SEGMENT = {"recent_s": (0.001,), "spanning_s": 0.001, "spanning_snippets": (2,), "centring": False}
BY_TASK: dict[str, dict[str, Any]] = {
    "segment": {},
    "recognise": GENTLE | WITHIN_THE_SEGMENT | {"members": 5, "balance": 1},
    "next": ANTICIPATING,
    "dense": ANTICIPATING,
}


def known_actions(path: Path, given: Sequence[Action] = (), predicted: bool = False) -> dict[int, list[Action]]:
    """By recording: what is marked in the memory, then what is `given`, then what is predicted, in that precedence."""
    with reading(path) as reader:
        stored = reader.actions()
    spellings: dict[str, str] = {}
    known = defaultdict[int, list[Action]](list)
    for layer in (
        [one for one in stored if not one.predicted],
        given,
        [one for one in stored if one.predicted and predicted],
    ):
        for recording, own in grouped(layer, lambda one: one.recording).items():
            own = [replace(one, label=spellings.setdefault(one.label.casefold(), one.label)) for one in own]
            known[recording] = sorted(
                [*known[recording], *uncovered(own, known[recording])], key=lambda one: one.start_s
            )
    return known


def dataset_of(
    path: Path, labels: dict[int, list[Action]], modalities: Sequence[str], rate_hz: float | None
) -> tuple[actions.Dataset, dict[str, Sequence[str]]]:
    """Return the labelled recordings as a data set, and their tags by the videos' names."""
    with reading(path) as reader:
        recordings = [recording for recording in reader.recordings() if labels.get(recording.id)]
        rate_hz = rate_hz or reader.meta("sample_hz")
    if not recordings:
        raise InputError(f"{path}: no action is labelled; give --labels, or mark some in the viewer")
    videos = [video_of(path, recording, modalities, rate_hz, labels[recording.id]) for recording in recordings]
    pairs = zip(videos, recordings, strict=True)
    return actions.Dataset(videos), {video.name: recording.tags for video, recording in pairs}


def train_on_memory(
    path: Path,
    task: str,
    output: Path,
    given: Sequence[Action],
    *,
    modalities: Sequence[str] | None = None,
    group_by: str | None = None,
    progress: Progress = lambda *_: None,
    overwrite: bool = False,
    inputs: Collection[Path] = (),
    **options: Any,
) -> dict[str, Any]:
    if task not in BY_TASK:
        raise SettingError(f"the task must be one of {', '.join(BY_TASK)}, not {task!r}")
    if unknown := set(modalities or ()) - set(MODALITIES):
        raise SettingError(f"a memory has no modality {unknown.pop()!r}; it has {', '.join(MODALITIES)}")
    check_model_path(output, overwrite=overwrite, inputs=inputs)
    used = () if options.get("input") == "labels" else [one for one in MODALITIES if one in (modalities or MODALITIES)]
    data, all_tags = dataset_of(path, known_actions(path, given), used, None)
    if len(data.classes) < 2:
        raise InputError(f"only {data.classes[0]!r} is labelled; label another action, or the time between as well")
    tags = holdout.person_tags(all_tags, group_by)
    data = holdout.with_groups(data, tags)

    figures, caveat = _held_out_score(data, tags, task, options, progress)
    options = suited(data, task, options)
    model = _train(data, task, output, progress=progress, overwrite=overwrite, inputs=inputs, **options)
    return {
        "task": task,
        "input": model.settings.input,
        "segments": holdout.count_segments(data),
        "classes": list(data.classes),
        "held_out": figures,
        "caveat": caveat,
    }


def _held_out_score(
    data: actions.Dataset, tags: holdout.Tags, task: str, options: dict[str, Any], progress: Progress
) -> tuple[dict[str, Any] | None, str | None]:
    """Train without some of the labels. Return the figures on those, or else why there are none."""
    split = holdout.choose_split(data, tags)
    if not split:
        return None, holdout.why_no_split(data, tags)
    training, held_out = split
    options = suited(training, task, options)
    model = _train(training, task, progress=lambda _, *count: progress("for the score", *count), **options)
    try:
        figures = actions.evaluate(model, held_out).figures
    except InputError as error:
        return None, f"among the held-out labels, {error}"
    del figures["videos_trained_on"]
    figures.setdefault("segments", holdout.count_segments(held_out))
    return figures | {"held_out": holdout.describe_split(split, tags)}, None


def _train(*arguments: Any, **options: Any) -> actions.Model:
    # The default's networks are too small to gain from more cores, and under the viewer sharing them doubles the time.
    with one_thread() if options.get("method", "default") == "default" else nullcontext():
        return actions.train(*arguments, **options)


def score_on_memory(model: actions.Model, path: Path, given: Sequence[Action]) -> dict[str, Any]:
    with reading(path) as reader:
        modalities = modalities_of(model.modalities, reader)
    spellings = {one.casefold(): one for one in model.classes}
    labels = grouped(given, lambda one: one.recording) if given else known_actions(path)
    for own in labels.values():
        own[:] = [replace(one, label=spellings.get(one.label.casefold(), one.label)) for one in own]
    data, _ = dataset_of(path, labels, modalities, model.card.fps)
    return actions.evaluate(model, data).figures


def suited(data: actions.Dataset, task: str, options: dict[str, Any]) -> dict[str, Any]:
    """The defaults for a few labels on rich features, unless the paper's method is asked for."""
    if options.get("method", "default") != "default":
        return options
    labelled_s = sum(one.end_s - one.start_s for video in data.videos for one in video.segments)
    own = {"members": 3, "epochs": 20, "epoch_steps": min(max(round(labelled_s / 30), 10), 50)} | BY_TASK[task]
    if task in ("next", "dense"):
        own["spanning_s"] = min(20 * data.typical_s, LONGEST_CONTEXT_S)
    return own | options
