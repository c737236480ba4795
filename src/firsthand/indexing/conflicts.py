"""Refusing to skip or complete a known recording when the result would not be what the user asked for."""

import numpy as np

from firsthand.base.errors import InputError
from firsthand.base.observation import Observation
from firsthand.corrections.users_work import read_users_work
from firsthand.importers.detections.given import GivenDetections
from firsthand.indexing.known_footage import FootageMatch
from firsthand.indexing.outcome import name_of_files
from firsthand.store.kinds import KINDS
from firsthand.store.reader import Reader
from firsthand.store.spans import spans_of_recording
from firsthand.video.fingerprints import content_of, is_plain
from firsthand.video.frame import AS_IT_IS, Orientation
from firsthand.video.source import Source

BOX_TOLERANCE = 2e-3  # boxes are stored as half floats


def detections_key(recording: int) -> str:
    """Return the key in `meta` that is set if another detector's boxes made the recording."""
    return f"detections_{recording}"


def check_no_conflict(reader: Reader, match: FootageMatch, source: Source, given: GivenDetections | None) -> None:
    """Raise InputError if the recording was made in another way than is asked for, or a user's work would move."""
    conflict = (
        _reading_conflict(match, source)
        or _detections_conflict(reader, match, given)
        or _corrections_conflict(reader, match)
    )
    if conflict:
        raise InputError(f"{name_of_files(source.files)}: {conflict}; {how_to_index_anew(match)}")


def how_to_index_anew(match: FootageMatch) -> str:
    return f"`firsthand forget` recording {match.recording.id} to index it anew"


def _reading_conflict(match: FootageMatch, source: Source) -> str | None:
    """Return a message if the source is turned or timed in another way than its stored files were."""
    is_only_named_again = not match.needs_reading and source.orientation == AS_IT_IS
    for fingerprint, file in zip(source.fingerprints, match.files, strict=True):
        if file is None:
            continue
        stored = file.stored
        is_turned_anew = source.orientation != Orientation(stored.rotate, stored.mirror) and not is_only_named_again
        has_other_fps = stored.fps is not None and source.fps is not None and stored.fps != source.fps
        if is_turned_anew or has_other_fps:
            return "in the memory with another --rotate, --mirror or --fps"

        is_same_content = content_of(fingerprint) == content_of(stored.fingerprint)
        is_bare_copy = is_plain(fingerprint) and not match.needs_reading  # copied without its file of timestamps
        if is_same_content and fingerprint != stored.fingerprint and not is_bare_copy:
            return "in the memory with other timestamps"
    return None


def _detections_conflict(reader: Reader, match: FootageMatch, given: GivenDetections | None) -> str | None:
    """Return a message if the recording was made with other detections than those now given."""
    recording = match.recording.id
    if given is None:
        if match.needs_reading and reader.meta(detections_key(recording)):
            return "it was begun with --detections, so give them again"
        return None
    if all(_has_detections(observation, given) for observation in reader.observations(recording)):
        return None
    return "in the memory without these --detections"


def _has_detections(observation: Observation, given: GivenDetections) -> bool:
    """Return whether the observation's hands and held objects are the given ones."""
    if observation.is_gap:
        return True
    hands = given.at(observation.time_s)
    if [hand.side for hand in hands] != [hand.side for hand in observation.hands]:
        return False
    wanted = [hand.box for hand in hands] + [box for hand in hands for _, box in hand.objects]
    stored = [hand.box for hand in observation.hands] + [held.box for held in observation.candidates if held.hand]
    return len(wanted) == len(stored) and np.allclose(wanted, stored, atol=BOX_TOLERANCE)


def _corrections_conflict(reader: Reader, match: FootageMatch) -> str | None:
    """Return a message if new footage would shift the video under a user's corrections, labels or forgotten times."""
    if match.moves_from_s is None:
        return None
    if any(forgotten.end_s > match.moves_from_s for forgotten in match.recording.forgotten):
        return f"the new footage would move the video under what was forgotten after {match.moves_from_s:.1f} s"
    recording = match.recording.id
    ends_s = [action.end_s for action in reader.actions(recording=recording, predicted=False)]
    ends_s += [time.end_s for time in reader.checked_time(recording=recording)]
    for kind in KINDS.values():
        work = read_users_work(reader, kind)
        ends_s += [span.end_s for span in spans_of_recording(reader, kind, recording) if span.identity in work.settled]
        ends_s += [span.end_s for span in work.removed[recording]]
    if max(ends_s, default=0.0) <= match.moves_from_s:
        return None
    return f"the new footage would move the video under your corrections and labels after {match.moves_from_s:.1f} s"
