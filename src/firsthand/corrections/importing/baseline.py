"""What the memory held when a file was exported, found by taking the later corrections back on trial."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from firsthand.base.errors import InputError
from firsthand.base.names import PREDICTED_ACTION
from firsthand.base.records import CODED_TRACKS, Action, Interaction, Visit
from firsthand.base.spans import Interval, grouped, intersection, union
from firsthand.base.stamps import Stamp, digest_of, start_ms
from firsthand.corrections.importing.labels import KnownLabels
from firsthand.corrections.journal import undo_latest
from firsthand.importers.labels.coding import CodedBar, CodingFile
from firsthand.store.correction_log import latest_correction_id
from firsthand.store.kinds import KINDS, OBJECTS, PLACES, Kind
from firsthand.store.reader import Reader
from firsthand.store.tracks import read_track
from firsthand.store.trial import on_trial
from firsthand.store.writer import Writer

LONGEST_UNCODED_S = 120.0  # a file without stamps does not cover a longer time in which it has no bar
TrackRecord = Interaction | Visit | Action


@dataclass
class TrackBaseline:
    """One track of one recording: the file's bars, and the spans as they were."""

    recording: int
    track: str
    bars: list[CodedBar]
    spans: Sequence[TrackRecord]
    covered: set[int]  # ids of the spans that the file would have, had nobody deleted them
    checked: list[Interval]
    is_stamped: bool


@dataclass
class FileBaseline:
    file: CodingFile
    correction: int  # the latest that the file knows of
    labels: dict[Kind, KnownLabels]
    tracks: list[TrackBaseline] = field(default_factory=list)


def kind_of(track: str) -> Kind:
    return PLACES if track == "place" else OBJECTS


def read_baselines(writer: Writer, files: Sequence[CodingFile], as_is: bool) -> list[FileBaseline]:
    """Return each file's baseline. For a file without stamps, or `as_is`, that is the memory as it stands."""
    latest = latest_correction_id(writer)
    guesses = {kind: writer.guessed_labels(kind) for kind in KINDS.values()}  # an undo drops them
    parts = []
    for file in files:
        stamps = grouped(() if as_is else file.stamps, lambda stamp: stamp.recording)
        for recording, bars in grouped(file.bars, lambda bar: bar.recording).items():
            correction = min((stamp.correction for stamp in stamps[recording]), default=latest)
            parts.append((correction, file, bars, stamps[recording]))

    baselines = []
    with on_trial(writer):
        for correction, own in sorted(grouped(parts, lambda part: part[0]).items(), reverse=True):
            while latest_correction_id(writer) > correction:
                undo_latest(writer)
            labels = {kind: KnownLabels(kind, writer.identities(kind), guesses[kind]) for kind in KINDS.values()}
            for _, file, bars, own_stamps in own:
                tracks = [_read_track(writer, file, bars, track, own_stamps) for track in CODED_TRACKS]
                baselines.append(FileBaseline(file, correction, labels, tracks))
    return baselines[::-1]


def _read_track(
    reader: Reader, file: CodingFile, bars: Sequence[CodedBar], track: str, stamps: Sequence[Stamp]
) -> TrackBaseline:
    recording = bars[0].recording
    own_bars = sorted((bar for bar in bars if bar.track == track), key=lambda bar: bar.start_s)
    spans = read_track(reader, recording, track)
    if stamps:
        covered = [span for stamp in stamps if stamp.track == track for span in _stamped(file, stamp, spans)]
    else:
        coded = union(bars, across_s=LONGEST_UNCODED_S)
        covered = [span for span in spans if intersection([span], coded)]

    lanes = file.declared_lanes | {_lane(bar, track) for bar in own_bars}
    covered_ids = {span.id for span in covered if _lane(span, track) in lanes}
    checked = [*reader.checked_time(recording=recording, track=track), *(span for span in spans if span.checked)]
    return TrackBaseline(recording, track, own_bars, spans, covered_ids, union(checked), bool(stamps))


def _stamped(file: CodingFile, stamp: Stamp, spans: Sequence[TrackRecord]) -> Sequence[TrackRecord]:
    run = spans[bisect_left(spans, stamp.first_ms, key=start_ms) : bisect_right(spans, stamp.last_ms, key=start_ms)]
    if digest_of(run) != stamp.digest:
        raise InputError(
            f"{file.path}: it is of another memory, or a rebuild or an undo has changed this one since the export, so "
            "what you changed in it cannot be told; --as-is takes all in which it differs from the memory as yours"
        )
    return run


def _lane(span: TrackRecord | CodedBar, track: str) -> str:
    return PREDICTED_ACTION if track == "action" and getattr(span, "predicted", False) else track
