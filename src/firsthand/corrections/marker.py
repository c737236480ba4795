"""Marking and correcting actions. Whatever a user touches counts as marked, and is trained on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from firsthand.base.records import Action
from firsthand.corrections.actions import ActionPlan
from firsthand.corrections.times import checked_times
from firsthand.query.names import Reference, find_recording
from firsthand.store.writer import writing


class Marker:
    path: Path

    def add_action(self, recording: Reference, start_s: float, end_s: float, label: str) -> int:
        """Returns its id. Other actions give way to it."""
        with changing_actions(self.path) as plan:
            found = find_recording(plan.writer.recordings(), recording)
            added = plan.put(Action(0, found.id, *checked_times(found, start_s, end_s), label, False))
            plan.carry_out(f"Mark {label}")
        return added

    def change_action(
        self, action: int, *, start_s: float | None = None, end_s: float | None = None, label: str | None = None
    ) -> None:
        """With no change, it confirms a predicted action as it is."""
        with changing_actions(self.path) as plan:
            plan.remove([old := plan.action(action)])
            times = (old.start_s if start_s is None else start_s), (old.end_s if end_s is None else end_s)
            (recording,) = plan.writer.recordings(only=old.recording)
            new = Action(old.id, old.recording, *checked_times(recording, *times), old.label, False)
            plan.put(new if label is None else replace(new, label=label))
            plan.carry_out(f"{'Confirm' if (start_s, end_s, label) == (None,) * 3 else 'Change'} {old.label}")

    def delete_action(self, action: int) -> None:
        with changing_actions(self.path) as plan:
            plan.remove([old := plan.action(action)])
            plan.carry_out(f"Delete {old.label}")


@contextmanager
def changing_actions(path: Path) -> Iterator[ActionPlan]:
    with writing(path) as writer:
        yield ActionPlan(writer)
        writer.commit()
