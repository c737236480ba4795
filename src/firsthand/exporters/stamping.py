"""The stamps of an export that can be corrected and imported again."""

from itertools import groupby

from firsthand.base.records import CODED_TRACKS
from firsthand.base.stamps import Stamp, digest_of, start_ms
from firsthand.query.checked import spans_on
from firsthand.query.timeline import Timeline, by_recording
from firsthand.store.correction_log import latest_correction_id
from firsthand.store.reader import Reader
from firsthand.store.tracks import read_track

StampsBySpan = dict[tuple[str, int], Stamp]  # by track and id


def stamp_spans(reader: Reader, exported: Timeline) -> StampsBySpan:
    """Stamp each run of a track's spans from which the filters have left none out."""
    correction = latest_correction_id(reader)
    stamps: StampsBySpan = {}
    for timeline in by_recording(exported):
        recording = timeline.recordings[0].id
        for track in CODED_TRACKS:
            exported_ids = {span.id for span in spans_on(timeline, track)}
            stored = read_track(reader, recording, track)
            left_out_ms = {start_ms(span) for span in stored if span.id not in exported_ids}
            marked = [(start_ms(span) in left_out_ms, span) for span in stored]
            for is_left_out, pairs in groupby(marked, lambda pair: pair[0]):
                run = [span for _, span in pairs]
                if not is_left_out:
                    stamp = Stamp(recording, track, correction, start_ms(run[0]), start_ms(run[-1]), digest_of(run))
                    stamps.update({(track, span.id): stamp for span in run})
    return stamps


def stamp_text(stamps: StampsBySpan, exported: Timeline) -> str:
    """Return the stamps of some spans, each once."""
    own = (stamps.get((track, span.id)) for track in CODED_TRACKS for span in spans_on(exported, track))
    return " ".join(str(stamp) for stamp in dict.fromkeys(own) if stamp)
