"""Changes to the lane of actions. Actions do not overlap, so a new one pushes the others back."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from firsthand.base.errors import SettingError
from firsthand.base.names import clean_label
from firsthand.base.records import Action
from firsthand.corrections.journal import Journal
from firsthand.corrections.times import SHORTEST_S
from firsthand.store.actions import actions_during
from firsthand.store.writer import Writer


class ActionPlan:
    """The changes of one correction to the actions."""

    def __init__(self, writer: Writer) -> None:
        self.writer, self._journal = writer, Journal(writer)
        self._spellings = {one.casefold(): one for one in writer.action_labels()}

    def action(self, id: int) -> Action:
        for found in self.writer.actions(id=str(id)):
            return found
        raise SettingError(f"there is no action {id}")

    def remove(self, actions: Iterable[Action]) -> None:
        for action in actions:
            self._journal.remove_action(action)

    def put(self, action: Action) -> int:
        """An id of 0 is a new one. A label that is known in another letter case keeps that spelling."""
        for other in actions_during(self.writer, action.recording, action.start_s, action.end_s):
            self.remove([other])
            for number, piece in enumerate(uncovered([other], [action])):
                self._insert(replace(piece, id=0 if number else other.id))
        return self._insert(action)

    def predict(self, recording: int, predicted: Sequence[Action]) -> None:
        """Replace the earlier predictions. What a user has marked stays."""
        earlier = self.writer.actions(recording=recording)
        self.remove(one for one in earlier if one.predicted)
        for one in uncovered(predicted, [one for one in earlier if not one.predicted]):
            self._insert(one)

    def carry_out(self, summary: str) -> None:
        self._journal.record(summary)

    def _insert(self, action: Action) -> int:
        id, label = action.id or self.writer.new_id("actions"), clean_label(action.label)
        label = self._spellings.setdefault(label.casefold(), label)
        times = float(action.start_s), float(action.end_s)
        self._journal.add_action(Action(id, action.recording, *times, label, bool(action.predicted)))
        return id


def uncovered(actions: Iterable[Action], covering: Sequence[Action]) -> Iterator[Action]:
    """What is left of `actions` beside `covering`, which are of the same recording, in order and apart."""
    for action in actions:
        start_s = action.start_s
        for index in range(bisect_right(covering, start_s, key=lambda one: one.end_s), len(covering)):
            if (cover := covering[index]).start_s >= action.end_s:
                break
            if cover.start_s - start_s >= SHORTEST_S:
                yield replace(action, start_s=start_s, end_s=cover.start_s)
            start_s = cover.end_s
        if action.end_s - start_s >= SHORTEST_S:
            yield replace(action, start_s=start_s)
