"""Folding a recording's observations into the file: as they come, after an interruption, or all over again."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from firsthand.base.errors import SettingError
from firsthand.base.observation import CHUNK_S, SAMPLE_HZ, Observation
from firsthand.base.records import Recording
from firsthand.corrections.overlaps import SpanIndex
from firsthand.corrections.refiling import Refiling
from firsthand.corrections.users_work import read_users_work
from firsthand.fold.fold import Fold, FoldedSpan, Galleries
from firsthand.fold.settings import Settings
from firsthand.store.filing import SpanFiler, found_span
from firsthand.store.kinds import KINDS, Kind
from firsthand.store.spans import spans_of_recording
from firsthand.store.stored_span import StoredSpan
from firsthand.store.writer import Writer


class RecordingFold:
    """Stores a new recording's observations, and files what the fold finds in them."""

    def __init__(self, writer: Writer, recording: int, filing: SpanFiler) -> None:
        self._writer = writer
        self._recording = recording
        self._filing = filing
        self._settings = writer.settings()
        self._fold = Fold(recording, self._settings, filing.knowledge)

    def add(self, observations: Sequence[Observation]) -> None:
        stored = self._writer.add_observations(self._recording, observations)
        self._file(self._fold.update(stored))

    def finish(self, duration_s: float) -> None:
        self._file(self._fold.finish(duration_s))

    def _file(self, findings: Sequence[FoldedSpan]) -> None:
        self._filing.add(findings)


class ResumedFold(RecordingFold):
    """Goes on with an unfinished recording. What is filed already keeps its ids, and corrections stay.

    Afterwards, any other Filing of the memory is out of date.
    """

    def __init__(self, writer: Writer, recording: int) -> None:
        super().__init__(writer, recording, SpanFiler(writer, without_recording=recording))
        self._found = self._spans(self._fold.update(writer.observations(recording)))

        stored = [span for kind in KINDS.values() for span in spans_of_recording(writer, kind, recording)]
        self._recognise_clusters(stored)
        # These were corrected, or ended by a rebuild. What overlaps them is filed at the end, around them.
        found_times = set(map(_times, self._found))
        disputed = [span for span in stored if _times(span) not in found_times]
        for kind in KINDS.values():
            disputed += read_users_work(writer, kind).removed[recording]
        self._disputed = SpanIndex(disputed)

    def finish(self, duration_s: float) -> None:
        super().finish(duration_s)
        for kind in KINDS.values():
            refiling = Refiling(self._writer, kind, self._filing.clusters[kind], keep_groups=True)
            refiling.replace_recording(self._recording, self._found)

    def _file(self, findings: Sequence[FoldedSpan]) -> None:
        for span in self._spans(findings):
            self._found.append(span)
            if not self._disputed.overlapping(span):
                self._filing.add_span(span)

    def _spans(self, findings: Sequence[FoldedSpan]) -> list[StoredSpan]:
        return [found_span(self._writer, finding, self._settings) for finding in findings]

    def _recognise_clusters(self, stored: Sequence[StoredSpan]) -> None:
        """Give each of the fold's numbers the cluster under which most of its spans were filed."""
        clusters = {_times(span): span.cluster for span in stored}
        votes: Counter[tuple[Kind, int, int]] = Counter()
        for span in self._found:
            if cluster := clusters.get(_times(span)):
                votes[span.kind, span.cluster, cluster] += 1
        for (kind, number, cluster), _ in votes.most_common():
            self._filing.clusters[kind].setdefault(number, cluster)


def resume_time_s(recording: Recording, from_s: float) -> float:
    """Return the last boundary of a stretch that lies at or before both `from_s` and the recording's end."""
    return CHUNK_S * math.floor(min(from_s, recording.duration_s) / CHUNK_S)


def reopen(writer: Writer, recording: int, from_s: float) -> float:
    """Make a recording unfinished again, so that it is resumed at or before `from_s`. Return that time."""
    (stored,) = writer.recordings(only=recording)
    resume_s = resume_time_s(stored, from_s)
    writer.reopen(recording, resume_s)
    return resume_s


def fold_again(writer: Writer, settings: Settings) -> None:
    """Fold all the stored observations with new settings. With the memory's own settings, nothing changes."""
    if asdict(settings) == writer.meta("settings"):
        return
    if needs_even_samples(settings):
        _check_even_samples(writer)
        writer.set_meta("paced", False)
    writer.set_meta("settings", asdict(settings))

    knowledge = Galleries()
    refilings = [Refiling(writer, kind) for kind in KINDS.values()]
    for recording in writer.recordings():
        fold = Fold(recording.id, settings, knowledge)
        findings = fold.update(writer.observations(recording.id)) + fold.finish(recording.duration_s)
        found = [found_span(writer, finding, settings) for finding in findings]
        for refiling in refilings:
            refiling.replace_recording(recording.id, found)
    for refiling in refilings:
        refiling.finish()
    writer.forget_unused_looks()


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
                "index the video into a new memory with --method paper, or with --sample-hz 4 to compare methods"
            )


def _times(span: StoredSpan) -> tuple[str, float, float, bytes]:
    """Return what tells a span from any other of its recording, whatever its ids."""
    return span.track, span.start_s, span.end_s, span.boxes
