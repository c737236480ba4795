"""Making the edits of corrected files in a memory that may have been corrected since they were exported.

Only what differs from a file's baseline is an edit. Where the memory has a later correction of the same span or name,
that one stays and the edit is reported, unless the correction was an earlier import of the same file.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from firsthand.base.errors import InputError
from firsthand.base.geometry import SIDES
from firsthand.base.names import name_key
from firsthand.base.records import Action, CheckedTime
from firsthand.base.spans import Timed, difference, grouped, intersection, length_s, overlap_s
from firsthand.base.stamps import owner_of
from firsthand.corrections.actions import NEW_ID, ActionEditor
from firsthand.corrections.checking import check_stretch, note_checked
from firsthand.corrections.importing.baseline import FileBaseline, TrackBaseline, TrackRecord, kind_of, read_baselines
from firsthand.corrections.importing.changes import ImportedChanges
from firsthand.corrections.importing.comparing import ROUNDING_S, BarPair, has_same_times, pair_bars
from firsthand.corrections.importing.history import LaterCorrections, import_summary
from firsthand.corrections.importing.labels import KnownLabels, is_same_label
from firsthand.corrections.journal import Journal
from firsthand.corrections.spans import find_span, put_span
from firsthand.corrections.times import SHORTEST_S, checked_times
from firsthand.importers.labels.annotation import located
from firsthand.importers.labels.coding import CodedBar, CodingFile
from firsthand.store.correction_log import read_corrections
from firsthand.store.identities import add_identity, name_of
from firsthand.store.kinds import KINDS, Kind
from firsthand.store.stored_span import StoredSpan
from firsthand.store.tracks import read_track
from firsthand.store.writer import Writer


class _ComparedTrack(NamedTuple):
    file: FileBaseline
    baseline: TrackBaseline
    later: LaterCorrections
    pairs: list[BarPair]

    @property
    def kind(self) -> Kind:
        return kind_of(self.baseline.track)


def import_coding(writer: Writer, files: Sequence[CodingFile], coder: str | None, as_is: bool) -> ImportedChanges:
    """Make the files' edits, as one correction. With `as_is`, all in which they differ from the memory is an edit."""
    corrections = read_corrections(writer)
    tracks = []
    for file in read_baselines(writer, files, as_is):
        later = LaterCorrections(corrections, file.correction, file.file.path)
        for baseline in file.tracks:
            pairs = pair_bars(baseline, file.labels[kind_of(baseline.track)])
            tracks.append(_ComparedTrack(file, baseline, later, pairs))

    merger = _Merger(writer, coder, as_is)
    merger.rename([track for track in tracks if track.baseline.track != "action"])
    for track in tracks:
        merger.merge(track)
    merger.journal.record(import_summary([file.path for file in files]))
    return merger.changes


class _Merger:
    def __init__(self, writer: Writer, coder: str | None, as_is: bool) -> None:
        self.journal = Journal(writer)
        self.changes = ImportedChanges()
        self._writer = writer
        self._coder = coder
        self._as_is = as_is
        self._actions = ActionEditor(writer, self.journal)
        self._recordings = {recording.id: recording for recording in writer.recordings()}
        self._labels_now = {kind: KnownLabels(kind, writer.identities(kind), {}) for kind in KINDS.values()}
        self._new_labels: dict[tuple[Kind, str], int] = {}  # the objects and places that labels of the files stand for

    def rename(self, tracks: Sequence[_ComparedTrack]) -> None:
        """Rename each object or place all of whose bars have one new name."""
        labels = defaultdict[tuple[Kind, int], set[str | None]](set)
        track_of = {}
        for track in tracks:
            for bar, span, keeps_label in track.pairs:
                if bar and span:
                    labels[track.kind, owner_of(span)].add(None if keeps_label else bar.label)
                    track_of[track.kind, owner_of(span)] = track
        for (kind, identity), (label, *others) in labels.items():
            track = track_of[kind, identity]
            known = track.file.labels[kind]
            if others or not label or not known.is_name(label) or self._find(track, label) not in (None, identity):
                continue
            self._new_labels[kind, name_key(label)] = identity
            name = name_of(self._writer, kind, identity)
            if name == label:
                continue
            old_label = name or f"{kind.identity} {identity}"
            if name != known.names[identity] and not track.later.is_files_name(kind, identity):
                self.changes.conflicts.append(f"{track.file.file.path}: {label!r} has since been named {old_label!r}")
            else:
                self.journal.rename(kind, identity, label)
                self.changes.renamed.append(f"{old_label} to {label}")

    def merge(self, track: _ComparedTrack) -> None:
        """Make the edits of one track. What goes is removed first, so that it is in the way of nothing."""
        baseline = track.baseline
        now = {span.id: span for span in read_track(self._writer, baseline.recording, baseline.track)}
        old_ids = {span.id for span in baseline.spans}
        imported = {id: span for id, span in now.items() if track.later.is_files_span(baseline.track, id)}
        newer = [span for id, span in now.items() if id not in old_ids and id not in imported]

        edits = []
        displaced = []
        for pair in track.pairs:
            bar, span, _ = pair
            was_imported = span is not None and track.later.is_files_span(baseline.track, span.id)
            if pair.is_untouched and not was_imported:
                continue
            current = now.get(span.id) if span else None
            standing = [*([current] if current else []), *imported.values(), *newer]
            same = next((other for other in standing if bar and self._is_made(track, pair, other)), None)
            if same:
                imported.pop(same.id, None)
            elif bar and pair.is_untouched and _has_rival(bar, baseline.bars):  # the earlier import made it give way
                displaced.append(bar)
            elif bar and intersection([bar], self._recordings[bar.recording].forgotten):
                self.changes.conflicts.append(f"{track.file.file.path}: {_describe(baseline, bar)} is forgotten")
                imported.pop(span.id if span else 0, None)
            elif was_imported and span:
                if bar:
                    edits.append((pair, imported.pop(span.id, None)))
            elif self._conflicts(track, pair, current, newer):
                edit = _describe(baseline, next(filter(None, (bar, span))))
                self.changes.conflicts.append(f"{track.file.file.path}: {edit} has been corrected in the memory")
            elif bar or current:
                edits.append((pair, current))
        # What an earlier import of the file drew, and the file no longer has.
        for id, span in imported.items():
            is_remnant = not span.checked or any(overlap_s(span, bar) > ROUNDING_S for bar in displaced)
            if id not in old_ids and not is_remnant and baseline.bars:
                edits.append((BarPair(None, span), span))

        _check_apart([pair.bar for pair, _ in edits if pair.bar])
        removed = [self._remove(track, current) if current else None for _, current in edits]
        for (pair, current), old in zip(edits, removed, strict=True):
            if pair.bar:
                self._put(track, pair, pair.bar, old)
                lines = self.changes.changed if current else self.changes.added
                lines.append(f"{_describe(baseline, pair.bar)}: {pair.bar.label}")
            elif current:
                self.changes.deleted.append(_describe(baseline, current))
        self._check_time(track)

    def _is_made(self, track: _ComparedTrack, pair: BarPair, span: TrackRecord) -> bool:
        """Return whether a span of the memory is what the bar asks for already."""
        bar = pair.bar
        if bar is None or not has_same_times(bar, span) or not (span.checked or pair.is_untouched):
            return False
        if isinstance(span, Action):
            return is_same_label(name_key(bar.label), name_key(span.label))
        if pair.keeps_label:
            return pair.span is not None and owner_of(span) == owner_of(pair.span)
        identity = self._find(track, bar.label)
        return identity == owner_of(span) or (identity is None and not track.file.labels[track.kind].is_name(bar.label))

    def _conflicts(
        self, track: _ComparedTrack, pair: BarPair, current: TrackRecord | None, newer: Sequence[TrackRecord]
    ) -> bool:
        """Return whether an edit would undo a correction that the file may know nothing of."""
        bar, span, keeps_label = pair
        if self._as_is:
            return False
        if not track.baseline.is_stamped:
            is_stale = bar is not None and track.later.was_removed(bar) and not (span and has_same_times(bar, span))
            return is_stale or (current is not None and current.checked)
        if bar and any(other.checked and overlap_s(bar, other) > ROUNDING_S for other in newer):
            return True
        if span is None or current is None:
            is_predicted = isinstance(span, Action) and span.predicted  # a newer prediction is nobody's work
            return span is not None and bar is not None and not is_predicted
        if not has_same_times(span, current) or (bar is None and current.checked and not span.checked):
            return True
        if isinstance(span, Action) and isinstance(current, Action):
            return span.label != current.label
        return owner_of(span) != owner_of(current) and not keeps_label

    def _remove(self, track: _ComparedTrack, span: TrackRecord) -> StoredSpan | Action:
        if isinstance(span, Action):
            self.journal.remove_action(span)
            return span
        stored = find_span(self._writer, track.kind, span.id)
        self.journal.remove_span(stored)
        return stored

    def _put(self, track: _ComparedTrack, pair: BarPair, bar: CodedBar, old: StoredSpan | Action | None) -> None:
        # An edge that was only rounded keeps its exact time.
        start_s = old.start_s if old and abs(old.start_s - bar.start_s) <= ROUNDING_S else bar.start_s
        end_s = old.end_s if old and abs(old.end_s - bar.end_s) <= ROUNDING_S else bar.end_s
        with located(bar.where):
            start_s, end_s = checked_times(self._recordings[bar.recording], start_s, end_s)
            if bar.track == "action":
                label = pair.span.label if pair.keeps_label and isinstance(pair.span, Action) else bar.label
                self._actions.put(Action(old.id if old else NEW_ID, bar.recording, start_s, end_s, label, False))
            else:
                replacing = old if isinstance(old, StoredSpan) else None
                identity = self._identity(track, pair, bar, replacing)
                id = old.id if old else self._writer.new_id(track.kind.spans)
                span = replacing or StoredSpan(id, bar.recording, bar.track, start_s, end_s, identity, cluster=0)
                span = replace(span, start_s=start_s, end_s=end_s, identity=identity)
                put_span(self._writer, self.journal, span, replacing)
        if self._coder:
            note_checked(self._writer, self.journal, CheckedTime(bar.recording, start_s, end_s, bar.track, self._coder))

    def _identity(self, track: _ComparedTrack, pair: BarPair, bar: CodedBar, old: StoredSpan | None) -> int:
        """Return the object or place of a bar, which is made if its label is new."""
        kind = track.kind
        if pair.keeps_label and pair.span:
            is_corrected = old is not None and not track.later.is_files_span(bar.track, old.id)
            return old.identity if old and is_corrected else owner_of(pair.span)
        identity = self._find(track, bar.label)
        if identity is None:
            identity = add_identity(self._writer, kind)
            if bar.label:
                self._new_labels[kind, name_key(bar.label)] = identity
            if track.file.labels[kind].is_name(bar.label):
                self.journal.rename(kind, identity, bar.label)
        return identity

    def _find(self, track: _ComparedTrack, label: str) -> int | None:
        kind = track.kind
        if identity := self._new_labels.get((kind, name_key(label))):
            return identity
        if identity := track.file.labels[kind].find(label):
            return identity if identity in self._labels_now[kind].names else track.later.heir_of(kind, identity)
        return self._labels_now[kind].find(label)

    def _check_time(self, track: _ComparedTrack) -> None:
        """Check the time that a person added to the file's tier of checked time."""
        baseline = track.baseline
        for time in track.file.file.checked_time:
            if (time.recording, time.track) != (baseline.recording, baseline.track):
                continue
            for start_s, end_s in difference(time, baseline.checked):
                end_s = min(end_s, self._recordings[time.recording].duration_s)
                stretch = replace(time, start_s=start_s, end_s=end_s, coder=self._coder)
                changes_before = len(self.journal)
                if length_s(stretch) >= SHORTEST_S:
                    check_stretch(self._writer, self.journal, stretch)
                if len(self.journal) > changes_before:
                    self.changes.checked.append(_describe(baseline, stretch))


def _exclusive_group(bar: CodedBar) -> str:
    """Bars of one track and group cannot overlap. A hand may hold several things at once."""
    return name_key(bar.label) if bar.track in SIDES else ""


def _has_rival(bar: CodedBar, bars: Sequence[CodedBar]) -> bool:
    overlapping = (other for other in bars if other is not bar and overlap_s(bar, other) > ROUNDING_S)
    return any(_exclusive_group(other) == _exclusive_group(bar) for other in overlapping)


def _check_apart(bars: Sequence[CodedBar]) -> None:
    """Refuse edited bars that the memory cannot hold side by side, since one would lose its times."""
    for own in grouped(bars, _exclusive_group).values():
        for first, second in pairwise(sorted(own, key=lambda bar: bar.start_s)):
            if overlap_s(first, second) > ROUNDING_S:
                raise InputError(f"{second.where}: {second.label!r} overlaps {first.label!r}, on the same track")


def _describe(baseline: TrackBaseline, time: Timed) -> str:
    return f"recording {baseline.recording}, {baseline.track}, {time.start_s:.3f} to {time.end_s:.3f} s"
