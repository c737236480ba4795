"""Corrections to actions. The actions of a recording never overlap, so a new one shortens or splits the others.

An action that a user has added, imported or changed is no longer `predicted`, and is trained on.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from firsthand.base.errors import SettingError
from firsthand.base.names import Spellings, clean_label
from firsthand.base.records import Action, Recording
from firsthand.base.spans import Timed, difference, length_s, union
from firsthand.corrections.journal import Journal
from firsthand.corrections.times import SHORTEST_S, checked_times
from firsthand.store.actions import actions_during
from firsthand.store.writer import Writer

NEW_ID = 0  # of an action that gets its id when it is stored


def add_action(writer: Writer, recording: Recording, start_s: float, end_s: float, label: str) -> int:
    """Store an action that a user has labelled, and return its id."""
    start_s, end_s = checked_times(recording, start_s, end_s)
    editor = ActionEditor(writer)
    action_id = editor.put(Action(NEW_ID, recording.id, start_s, end_s, label, predicted=False))
    editor.record(f"Mark {label}")
    return action_id


def change_action(
    writer: Writer, action_id: int, start_s: float | None, end_s: float | None, label: str | None
) -> None:
    """Change what is not None. With nothing to change, confirm a predicted action as it is."""
    old = find_action(writer, action_id)
    is_confirmation = start_s is None and end_s is None and label is None
    (recording,) = writer.recordings(only=old.recording)
    start_s = old.start_s if start_s is None else start_s
    end_s = old.end_s if end_s is None else end_s
    label = old.label if label is None else label
    start_s, end_s = checked_times(recording, start_s, end_s)

    editor = ActionEditor(writer)
    editor.remove(old)
    editor.put(Action(old.id, old.recording, start_s, end_s, label, predicted=False))
    editor.record(f"Confirm {old.label}" if is_confirmation else f"Change {old.label}")


def delete_action(writer: Writer, action_id: int) -> None:
    action = find_action(writer, action_id)
    editor = ActionEditor(writer)
    editor.remove(action)
    editor.record(f"Delete {action.label}")


def import_actions(writer: Writer, actions: Sequence[Action]) -> None:
    """Store the actions of label files, as one correction."""
    editor = ActionEditor(writer)
    for action in actions:
        editor.put(action)
    editor.record(f"Import {len(actions)} actions")


def store_predictions(writer: Writer, by_recording: Mapping[int, Sequence[Action]]) -> None:
    """Replace the predicted actions of some recordings, as one correction. What a user has checked stays."""
    editor = ActionEditor(writer)
    for recording, predictions in by_recording.items():
        stored = writer.actions(recording=recording)
        labelled = [action for action in stored if not action.predicted]
        for action in stored:
            if action.predicted:
                editor.remove(action)
        checked = union([*labelled, *writer.checked_time(recording=recording, track="action")], across_s=0)
        for action in uncovered(predictions, checked):
            editor.insert(action)
    editor.record("Predict actions")


def uncovered(actions: Iterable[Action], covering: Sequence[Timed]) -> Iterator[Action]:
    """Yield the parts of `actions` outside `covering`, which are of the same recording, in order and apart."""
    for action in actions:
        for part in difference(action, covering):
            if length_s(part) >= SHORTEST_S:
                yield replace(action, start_s=part.start_s, end_s=part.end_s)


def find_action(writer: Writer, action_id: int) -> Action:
    found = writer.actions(id=str(action_id))  # as text, since it may be too large for an integer
    if not found:
        raise SettingError(f"there is no action {action_id}")
    return found[0]


class ActionEditor:
    """Makes the changes of one correction. A label that is known in another letter case keeps that spelling."""

    def __init__(self, writer: Writer, journal: Journal | None = None) -> None:
        self._writer = writer
        self._journal = Journal(writer) if journal is None else journal
        self._spellings = Spellings(writer.action_labels())

    def put(self, action: Action) -> int:
        """Make room for an action, insert it, and return its id."""
        for other in actions_during(self._writer, action.recording, action.start_s, action.end_s):
            self.remove(other)
            for number, part in enumerate(uncovered([other], [action])):
                self.insert(replace(part, id=other.id if number == 0 else NEW_ID))
        return self.insert(action)

    def insert(self, action: Action) -> int:
        """Insert an action where there is no other, and return its id."""
        stored = Action(
            id=action.id or self._writer.new_id("actions"),
            recording=action.recording,
            start_s=float(action.start_s),
            end_s=float(action.end_s),
            label=self._spellings.of(clean_label(action.label)),
            predicted=bool(action.predicted),
        )
        self._journal.add_action(stored)
        return stored.id

    def remove(self, action: Action) -> None:
        self._journal.remove_action(action)

    def record(self, summary: str) -> None:
        """End the correction, under the words that `undo` will return for it."""
        self._journal.record(summary)
