"""A memory's calls for actions and anticipation. Results are the plain data that the commands print as JSON."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from firsthand.base.outputs import check_output
from firsthand.base.records import Action
from firsthand.corrections.marker import changing_actions
from firsthand.query.names import Reference
from firsthand.store.reader import reading

PathLike = str | os.PathLike[str]
Labels = PathLike | Sequence[PathLike] | None
Progress = Callable[[str, float, float], None]


class Learner:
    """`labels` are label files, and `tier` is the tier, category or subject in them that has the actions."""

    path: Path

    def import_actions(self, labels: Labels, tier: str | None = None) -> int:
        """Store labels as marked actions, and return how many there were. It can be undone."""
        given = self._read(labels, tier)
        with changing_actions(self.path) as plan:
            for action in given:
                plan.put(action)
            plan.carry_out(f"Import {len(given)} actions")
        return len(given)

    def train_actions(
        self,
        task: str,
        output: PathLike,
        labels: Labels = None,
        *,
        tier: str | None = None,
        overwrite: bool = False,
        **options: Any,
    ) -> dict[str, Any]:
        """Train for segment, recognise, next or dense, on `labels` and on the actions that are marked in the memory.

        With neither, `next` learns which object is picked up next. `options` are `modalities`, `group_by` (the key of
        the tag whose values are held out whole), `progress`, and those of `firsthand.actions.train`.
        `overwrite` allows replacing a file that firsthand did not write, but never a label file or a video.
        """
        inputs = self._inputs(labels)
        check_output(Path(output), overwrite=overwrite, inputs=inputs)
        given = self._read(labels, tier)
        with reading(self.path) as reader:
            is_marked = bool(reader.actions(predicted=False))
        if task == "next" and not given and not is_marked:
            from firsthand.next_object.anticipation import train_routine

            count, figures = train_routine(self.path, Path(output), overwrite=overwrite, inputs=inputs)
            caveat = None if figures else f"{count} pick-ups are too few to judge the model by"
            return {"task": task, "input": "objects", "segments": count, "held_out": figures, "caveat": caveat}
        from firsthand.steps.training import train_on_memory

        return train_on_memory(self.path, task, Path(output), given, overwrite=overwrite, inputs=inputs, **options)

    def predict_actions(
        self,
        model: PathLike,
        *,
        recording: Reference | None = None,
        at: float | str | None = None,
        horizon_s: float | None = None,
        labels: Labels = None,
        tier: str | None = None,
        store: bool = True,
        progress: Progress = lambda *_: None,
    ) -> dict[str, Any]:
        """Segments, which are also stored, or else what comes after `at`, by the model's task."""
        from firsthand.next_object.anticipation import anticipate, routine_weights

        if (weights := routine_weights(Path(model))) is not None:
            return anticipate(self.path, recording, at, weights)
        from firsthand.actions import load
        from firsthand.steps.prediction import predict

        moment: dict[str, Any] = {"recording": recording, "at": at, "horizon_s": horizon_s}
        return predict(
            load(Path(model)), self.path, given=self._read(labels, tier), store=store, progress=progress, **moment
        )

    def evaluate_actions(self, model: PathLike, labels: Labels = None, *, tier: str | None = None) -> dict[str, Any]:
        """Score a model against `labels`, or else against the marked actions."""
        from firsthand.actions import load
        from firsthand.steps.training import score_on_memory

        return score_on_memory(load(Path(model)), self.path, self._read(labels, tier))

    def anticipate(self, recording: Reference | None = None, at: float | str | None = None) -> dict[str, Any]:
        """What will be picked up next, and where? It needs no model and no labels, and uses only the past."""
        from firsthand.next_object.anticipation import anticipate

        return anticipate(self.path, recording, at)

    def _read(self, labels: Labels, tier: str | None) -> list[Action]:
        from firsthand.importers.labels.actions import read_actions
        from firsthand.query.label_videos import label_videos

        with reading(self.path) as reader:
            videos = label_videos(reader.recordings())
            predictions = reader.actions(predicted=True) if labels else []
        return read_actions(_label_files(labels), videos, tier, predictions)

    def _inputs(self, labels: Labels) -> list[Path]:
        """Return the files that a model may never replace: the memory, the labels, and the videos or frame folders."""
        with reading(self.path) as reader:
            footage = [Path(file) for recording in reader.recordings() for file in recording.files]
        return [self.path, *_label_files(labels), *footage]


def _label_files(labels: Labels) -> list[Path]:
    return [Path(labels)] if isinstance(labels, str | os.PathLike) else [Path(file) for file in labels or []]
