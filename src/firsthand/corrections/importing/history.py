"""What the log of corrections says of the time since a file was exported."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from firsthand.base.spans import Timed
from firsthand.corrections.importing.baseline import kind_of
from firsthand.corrections.importing.comparing import has_same_times
from firsthand.importers.labels.coding import CodedBar
from firsthand.store.changes import ActionAdded, ActionRemoved, Regrouped, Renamed, SpanAdded, SpanRemoved
from firsthand.store.correction_log import Correction
from firsthand.store.kinds import Kind

IMPORT = "Import the coding in "


def import_summary(paths: Sequence[Path]) -> str:
    return IMPORT + ", ".join(repr(path.name) for path in paths)


class LaterCorrections:
    """Tells what an earlier import of a file made from what was corrected in other ways after the id `exported_at`."""

    def __init__(self, corrections: Sequence[Correction], exported_at: int, path: Path) -> None:
        self._spans: dict[tuple[str, int], bool] = {}  # whether the file was the last to touch it, by kind and id
        self._names: dict[tuple[str, int], bool] = {}
        self._heirs: dict[tuple[str, int], int] = {}
        self._removed = defaultdict[tuple[int, str], list[Timed]](list)  # at any time, by recording and track
        for correction in corrections:
            is_later = correction.id > exported_at
            is_files = is_later and correction.summary.startswith(IMPORT) and repr(path.name) in correction.summary
            for change in correction.changes:
                match change:
                    case SpanAdded():
                        self._spans[change.kind, change.id] = is_files
                    case SpanRemoved(span):
                        self._spans[span.kind.identity, span.id] = is_files
                        self._removed[span.recording, span.track].append(span)
                    case ActionAdded():
                        self._spans["action", change.id] = is_files
                    case ActionRemoved(action):
                        self._spans["action", action.id] = is_files
                        self._removed[action.recording, "action"].append(action)
                    case Renamed():
                        self._names[change.kind, change.identity] = is_files
                    case Regrouped() if is_later:
                        self._heirs.pop((change.kind, change.identity), None)
                        if change.identity != change.old_identity:
                            self._heirs[change.kind, change.old_identity] = change.identity

    def is_files_span(self, track: str, id: int) -> bool:
        return self._spans.get(("action" if track == "action" else kind_of(track).identity, id), False)

    def is_files_name(self, kind: Kind, identity: int) -> bool:
        return self._names.get((kind.identity, identity), False)

    def heir_of(self, kind: Kind, identity: int) -> int:
        """Return the object or place that an emptied one was merged into, or else that one itself."""
        while (kind.identity, identity) in self._heirs:
            identity = self._heirs[kind.identity, identity]
        return identity

    def was_removed(self, bar: CodedBar) -> bool:
        """Return whether a correction ever changed or deleted a span with the bar's times."""
        return any(has_same_times(bar, span) for span in self._removed[bar.recording, bar.track])
