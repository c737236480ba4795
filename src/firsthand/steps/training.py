"""Training an action model on a memory, and scoring one on it."""

from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from firsthand import actions
from firsthand.actions.training.train import check_model_path
from firsthand.base.errors import InputError, SettingError
from firsthand.base.hardware import one_thread
from firsthand.base.names import Spellings
from firsthand.base.records import Action
from firsthand.steps import holdout
from firsthand.steps.defaults import BY_TASK, is_default_method, with_defaults
from firsthand.steps.features import MODALITIES, model_modalities
from firsthand.steps.labels import by_recording, known_actions, respelled
from firsthand.steps.videos import video_of
from firsthand.store.reader import reading


def train_on_memory(
    path: Path,
    task: str,
    output: Path,
    from_files: Sequence[Action],
    *,
    modalities: Sequence[str] | None,
    group_by: str | None,
    progress: Callable[[str, float, float], None],
    overwrite: bool,
    inputs: Collection[Path],
    options: dict[str, Any],
) -> dict[str, Any]:
    """Train on the memory's labels and on those `from_files`, save the model, and return what `train_actions` does.

    A first model is trained without some of the labels, and scored on them. The model that is saved gets them all.
    """
    if task not in BY_TASK:
        raise SettingError(f"the task must be one of {', '.join(BY_TASK)}, not {task!r}")
    if unknown := set(modalities or ()) - set(MODALITIES):
        raise SettingError(f"a memory has no modality {unknown.pop()!r}; it has {', '.join(MODALITIES)}")
    check_model_path(output, overwrite=overwrite, inputs=inputs)

    if options.get("input") == "labels":
        modalities = []
    else:
        modalities = [modality for modality in MODALITIES if not modalities or modality in modalities]
    data, all_tags = _dataset_of(path, known_actions(path, from_files), modalities, None)
    if len(data.classes) < 2:
        raise InputError(f"only {data.classes[0]!r} is labelled; label another action, or the time between as well")
    tags = holdout.person_tags(all_tags, group_by)
    data = holdout.with_groups(data, tags)

    figures, caveat = _held_out_score(data, tags, task, options, progress)
    model = _train(data, task, options, output=output, progress=progress, overwrite=overwrite, inputs=inputs)
    return {
        "task": task,
        "input": model.settings.input,
        "segments": holdout.count_segments(data),
        "classes": list(data.classes),
        "held_out": figures,
        "caveat": caveat,
    }


def score_on_memory(model: actions.Model, path: Path, from_files: Sequence[Action]) -> dict[str, Any]:
    """Return a model's figures on the labels `from_files`, or on the memory's own if there are none."""
    with reading(path) as reader:
        modalities = model_modalities(model.modalities, reader)
    labels = by_recording(from_files) if from_files else known_actions(path)
    spellings = Spellings(model.classes)
    labels = {recording: respelled(labelled, spellings) for recording, labelled in labels.items()}
    data, _ = _dataset_of(path, labels, modalities, model.card.fps)
    return actions.evaluate(model, data).figures


def _dataset_of(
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


def _held_out_score(
    data: actions.Dataset,
    tags: holdout.TagsByVideo,
    task: str,
    options: dict[str, Any],
    progress: Callable[[str, float, float], None],
) -> tuple[dict[str, Any] | None, str | None]:
    """Train without some of the labels. Return the figures on those, or else why there are none."""
    split = holdout.choose_split(data, tags)
    if not split:
        return None, holdout.why_no_split(data, tags)
    model = _train(split.training, task, options, progress=lambda _, *count: progress("for the score", *count))
    try:
        figures = actions.evaluate(model, split.held_out).figures
    except InputError as error:
        return None, f"among the held-out labels, {error}"
    del figures["videos_trained_on"]
    figures.setdefault("segments", holdout.count_segments(split.held_out))
    return figures | {"held_out": holdout.describe_split(split, tags)}, None


def _train(data: actions.Dataset, task: str, options: dict[str, Any], **arguments: Any) -> actions.Model:
    # The default's networks are too small to gain from more cores, and under the viewer sharing them doubles the time.
    with one_thread() if is_default_method(options) else nullcontext():
        return actions.train(data, task, **arguments, **with_defaults(data, task, options))
