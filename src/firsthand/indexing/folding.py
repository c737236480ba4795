"""Folding a recording's observations into the file: as they come, after an interruption, or all over again."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from firsthand.base.errors import SettingError
from firsthand.base.observation import CHUNK_S, SAMPLE_HZ, Observation
from firsthand.base.records import Recording
from firsthand.corrections.overlaps import SpanIndex
from firsthand.corrections.refiling import Refiling
from firsthand.corrections.users_work import UsersWork, read_users_work
from firsthand.fold.fold import Fold, FoldedSpan, Galleries
from firsthand.fold.hindsight.recording import settle
from firsthand.fold.settings import Settings
from firsthand.store.filing import SpanFiler, found_span
from firsthand.store.kinds import KINDS, Kind
from firsthand.store.spans import spans_of_recording
from firsthand.store.stored_span import StoredSpan
from firsthand.store.upgrade_2_to_3 import OLDER_FOLD
from firsthand.store.writer import Writer


class RecordingFold:
    """Stores a new recording's observations, and files what the online fold finds in them.

    With hindsight, those spans only stand in until `finish` has decided the whole recording again.
    If a user corrects the memory meanwhile, the recording ends as one does that was interrupted, corrected and resumed.
    """

    def __init__(self, writer: Writer, recording: int, filer: SpanFiler) -> None:
        self._writer = writer
        self._recording = recording
        self._filer = filer
        self._settings = writer.settings()
        self._waiting: list[FoldedSpan] = []
        self._disputed = SpanIndex([])  # what overlaps these is filed only at the end, around them
        self._changes_at_start = writer.outside_changes
        self._changes_known = writer.outside_changes
        filer.checkpoint()
        self.online = Fold(recording, self._settings, filer.galleries)

    @classmethod
    def begin(cls, writer: Writer, recording: int, filer: SpanFiler) -> "RecordingFold":
        """Start on a recording that has no observation yet."""
        writer.set_meta(_begun_key(recording), writer.last_id("corrections"))
        return cls(writer, recording, filer)

    def add(self, observations: Sequence[Observation]) -> list[Observation]:
        """Store and fold more observations, and return them as stored."""
        stored = self._writer.add_observations(self._recording, observations)
        self._waiting += self.online.update(stored)
        return stored

    def end_open_spans(self, end_s: float) -> None:
        """End whatever the online fold still has open."""
        self._waiting += self.online.finish(end_s)

    def file_spans(self) -> list[StoredSpan]:
        """File the spans that have ended since the last call, and return them. Call it before each commit."""
        spans = self._take_waiting()
        if spans and self._changes_known != self._writer.outside_changes:
            self._changes_known = self._writer.outside_changes
            self._disputed = self._disputed.including(self._corrected_spans())
        return [self._filer.add_span(span) for span in spans if not self._disputed.overlapping(span)]

    def finish(self, duration_s: float) -> None:
        """End the recording. Unless a user has corrected meanwhile, the filer can then be used for the next."""
        self._waiting += self.online.update(self._writer.add_last_gap_marks(self._recording, duration_s))
        is_out_of_date = self._changes_at_start != self._writer.outside_changes
        fold = ResumedFold(self._writer, self._recording) if is_out_of_date else self
        fold._finish(duration_s)

    def _take_waiting(self) -> list[StoredSpan]:
        spans = self._as_spans(self._waiting)
        self._waiting = []
        return spans

    def _corrected_spans(self) -> list[StoredSpan]:
        """Return the spans of this recording that a user has drawn or removed, and the times that were checked."""
        spans = []
        for kind in KINDS.values():
            work = read_users_work(self._writer, kind)
            spans += [span for span in spans_of_recording(self._writer, kind, self._recording) if span.id in work.drawn]
            spans += work.removed[self._recording] + work.checked[self._recording]
        return spans

    def _finish(self, duration_s: float) -> None:
        if self._settings.hindsight:
            self._settle(duration_s, {kind: UsersWork() for kind in KINDS.values()})
        else:
            self.end_open_spans(duration_s)
            self.file_spans()
            self._writer.rate_interactions(self._recording)  # each was filed before all that follows it was seen
        self._writer.delete_meta(_begun_key(self._recording))

    def _settle(self, duration_s: float, work: Mapping[Kind, UsersWork]) -> None:
        filer = self._filer
        filer.roll_back()
        observations = self._writer.observations(self._recording)
        found = self._as_spans(settle(self._recording, observations, duration_s, self._settings, filer.galleries))
        filer.roll_back()
        for kind in KINDS.values():
            refiling = Refiling(self._writer, kind, work[kind], filer.clusters[kind])
            refiling.replace_recording(self._recording, found)
            refiling.finish()
            filer.learn(kind, spans_of_recording(self._writer, kind, self._recording))

    def _as_spans(self, folded: Sequence[FoldedSpan]) -> list[StoredSpan]:
        return [found_span(self._writer, span, self._settings) for span in folded]


class ResumedFold(RecordingFold):
    """Goes on with an unfinished recording. What is filed already keeps its ids, and corrections stay.

    Afterwards, any other SpanFiler of the memory is out of date.
    """

    def __init__(self, writer: Writer, recording: int) -> None:
        super().__init__(writer, recording, SpanFiler(writer, without_recording=recording))
        # An object that was named before this recording began has no claim on spans that only stand in.
        settled_after = writer.meta(_begun_key(recording)) or 0
        self._work = {kind: read_users_work(writer, kind, settled_after) for kind in KINDS.values()}
        self._found = self._as_spans(self.online.update(writer.observations(recording)))

        stored = [span for kind in KINDS.values() for span in spans_of_recording(writer, kind, recording)]
        self._recognise_clusters(stored)
        # These were corrected, or ended by a rebuild.
        found_times = set(map(_times, self._found))
        disputed = [span for span in stored if _times(span) not in found_times]
        for work in self._work.values():
            disputed += work.removed[recording] + work.checked[recording]
        self._disputed = SpanIndex(disputed)

    def _take_waiting(self) -> list[StoredSpan]:
        spans = super()._take_waiting()
        self._found += spans
        return spans

    def _finish(self, duration_s: float) -> None:
        if self._settings.hindsight:
            self._settle(duration_s, self._work)
            self._writer.delete_meta(_begun_key(self._recording))
            return
        super()._finish(duration_s)
        for kind, work in self._work.items():
            refiling = Refiling(self._writer, kind, work, self._filer.clusters[kind], keep_groups=True)
            refiling.replace_recording(self._recording, self._found)
        self._writer.rate_interactions(self._recording)

    def _recognise_clusters(self, stored: Sequence[StoredSpan]) -> None:
        """Give each of the fold's numbers the cluster under which most of its spans were filed."""
        clusters = {_times(span): span.cluster for span in stored}
        votes: Counter[tuple[Kind, int, int]] = Counter()
        for span in self._found:
            if cluster := clusters.get(_times(span)):
                votes[span.kind, span.cluster, cluster] += 1
        for (kind, number, cluster), _ in votes.most_common():
            self._filer.clusters[kind].setdefault(number, cluster)


def resume_time_s(recording: Recording, from_s: float) -> float:
    """Return the last boundary of a chunk that lies at or before both `from_s` and the recording's end."""
    return CHUNK_S * math.floor(min(from_s, recording.duration_s) / CHUNK_S)


def reopen(writer: Writer, recording: int, from_s: float) -> float:
    """Make a recording unfinished again, so that it is resumed at or before `from_s`. Return that time."""
    (stored,) = writer.recordings(only=recording)
    resume_s = resume_time_s(stored, from_s)
    writer.reopen(recording, resume_s)
    return resume_s


def fold_again(writer: Writer, settings: Settings) -> None:
    """Fold all the stored observations with these settings, unless the memory's spans already come from them."""
    if asdict(settings) == writer.meta("settings") and not writer.meta(OLDER_FOLD):
        return
    fold_everything(writer, settings)


def fold_everything(writer: Writer, settings: Settings) -> None:
    """Fold all the stored observations with these settings, and file the spans around users' work."""
    writer.delete_meta(OLDER_FOLD)
    if needs_even_samples(settings):
        _check_even_samples(writer)
        writer.set_meta("paced", False)
    writer.set_meta("settings", asdict(settings))

    galleries = Galleries()
    refilings = [Refiling(writer, kind, read_users_work(writer, kind)) for kind in KINDS.values()]
    for recording in writer.recordings():
        writer.note_unseen_again(recording.id)
        observations = writer.observations(recording.id)
        if settings.hindsight:
            folded = settle(recording.id, observations, recording.duration_s, settings, galleries)
        else:
            fold = Fold(recording.id, settings, galleries)
            folded = fold.update(observations) + fold.finish(recording.duration_s)
        found = [found_span(writer, span, settings) for span in folded]
        for refiling in refilings:
            refiling.replace_recording(recording.id, found)
    for refiling in refilings:
        refiling.finish()
    writer.forget_unused_vectors()


def needs_even_samples(settings: Settings) -> bool:
    """Return whether one sample that stood for two would fill the window that starts a hold, as under the paper's."""
    return settings.start_window_s <= 2 / SAMPLE_HZ


def _check_even_samples(writer: Writer) -> None:
    if not writer.meta("paced"):
        return
    for recording in writer.recordings():
        seen_s = recording.duration_s - sum(end_s - start_s for start_s, end_s in recording.gaps)
        if writer.count_observations(recording.id) < math.floor(seen_s * SAMPLE_HZ) - 1:
            raise SettingError(
                "the paper's method needs every sample, and this memory left some out while the hands were steady; "
                "`firsthand rebuild --from-video --method paper` looks at them all"
            )


def _begun_key(recording: int) -> str:
    """Return the key in `meta` under which an unfinished recording keeps the id of the last correction before it."""
    return f"begun_after_{recording}"


def _times(span: StoredSpan) -> tuple[str, float, float, bytes]:
    """Return what tells a span from any other of its recording, whatever its ids."""
    return span.track, span.start_s, span.end_s, span.boxes
