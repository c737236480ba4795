"""Algorithm 1, first half: where interactions start and end."""

from collections.abc import Iterable
from itertools import permutations

from firsthand.base.geometry import SIDES, Side, iou
from firsthand.base.observation import Candidate
from firsthand.fold.settings import Settings
from firsthand.fold.timed_observation import TimedObservation, reaches
from firsthand.fold.tracklet import Track

# A tracker outlives its interaction for as long as it keeps finding the thing.
TRACKER_PATIENCE_S = 2.0
SAME_THING_IOU = 0.5


class InteractionFinder:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._tracks: list[Track] = []
        self._put_down: list[Track] = []

    def update(self, moment: TimedObservation) -> list[Track]:
        """Take in one moment, and return the interactions that it ends."""
        detected = [track for side in SIDES for track in self._match_or_start(side, moment)]
        missed = [track for track in self._tracks if track.confirmed and track not in detected]
        self._confirm_consistent(moment)
        _relate(detected, moment)
        if self._settings.use_tracker:
            self._follow(missed, moment)
        ended = [track for track in missed if self._is_over(track, moment)]
        self._tracks = [track for track in self._tracks if track not in ended]
        if self._settings.use_tracker:
            followed = self._put_down + ended
            self._put_down = [one for one in followed if moment.end_s - one.seen_s < TRACKER_PATIENCE_S]
        return ended

    def open_since_s(self, side: Side, now_s: float) -> float:
        return min((track.start_s for track in self._tracks if track.hand == side), default=now_s)

    def running(self) -> list[Track]:
        return [track for track in self._tracks if track.confirmed]

    def flush(self) -> list[Track]:
        ended = self.running()
        self._tracks, self._put_down = [], []
        return ended

    def _match_or_start(self, side: Side, moment: TimedObservation) -> list[Track]:
        held = self._held(side, moment)
        pairs = self._pairs([track for track in self._tracks if track.hand == side], held, moment)
        for candidate in held:
            if candidate not in pairs.values():
                track = Track(side, candidate.box, candidate.feature, moment.start_s)
                track.tracked_from = {
                    earlier.identity: earlier.confidence
                    for earlier in self._put_down
                    if earlier.overlap(candidate.box, moment) >= SAME_THING_IOU
                    and earlier.look @ candidate.feature >= self._settings.match_similarity
                }
                self._tracks.append(track)
                pairs[track] = candidate
        for track, candidate in pairs.items():
            track.detect(candidate, moment)
        return list(pairs)

    def _held(self, side: Side, moment: TimedObservation) -> list[Candidate]:
        candidates = moment.observation.candidates if self._sees(side, moment) else ()
        return [one for one in candidates if one.hand == side and one.score >= self._settings.object_score]

    def _sees(self, side: Side, moment: TimedObservation) -> bool:
        return any(one.side == side and one.score >= self._settings.hand_score for one in moment.observation.hands)

    def _pairs(
        self, tracks: Iterable[Track], candidates: list[Candidate], moment: TimedObservation
    ) -> dict[Track, Candidate]:
        """Match one to one: running interactions first, then by overlap and likeness."""
        settings, options = self._settings, []
        for track in tracks:
            for candidate in candidates:
                overlap, likeness = (track.overlap(candidate.box, moment), float(track.look @ candidate.feature))
                overlaps = overlap >= settings.match_iou and likeness >= settings.match_similarity
                if overlaps or likeness > settings.follow_similarity:
                    options.append(((track.confirmed, overlap + likeness), track, candidate))
        pairs: dict[Track, Candidate] = {}
        for _, track, candidate in sorted(options, key=lambda option: option[0], reverse=True):
            if track not in pairs and candidate not in pairs.values():
                pairs[track] = candidate
        return pairs

    def _confirm_consistent(self, moment: TimedObservation) -> None:
        settings, busy = self._settings, {track.hand for track in self._tracks if track.confirmed}
        for track in self._tracks:
            extra_s = settings.rival_s if track.hand in busy else 0.0
            # The window holds the samples that lie mostly within it, and always the latest.
            too_old_s = min(moment.end_s - settings.start_window_s - extra_s + moment.seconds / 2, moment.start_s)
            while track.detections and track.detections[0][0].end_s <= too_old_s:
                track.detections.popleft()
            if reaches(sum(earlier.seconds for earlier, _ in track.detections), settings.start_s + extra_s):
                track.confirm()
        self._tracks = [track for track in self._tracks if track.confirmed or track.detections]

    def _follow(self, missed: list[Track], moment: TimedObservation) -> None:
        """Carry undetected things on the tracker's sightings, weak detections and the other hand's."""
        for track in missed + self._put_down:
            taken = self._held(track.hand, moment)
            others = [one for one in moment.observation.candidates if one not in taken]
            if sighting := self._pairs([track], others, moment).get(track):
                track.sight(sighting, moment)
                if track in missed:
                    track.boxes.append((moment.start_s, *track.box))

    def _is_over(self, track: Track, moment: TimedObservation) -> bool:
        settings = self._settings
        if settings.wait_for_hand and not self._sees(track.hand, moment):
            if not settings.end_when_last_held and not track.doubt:
                track.end_s = moment.end_s
            return moment.end_s - track.seen_s > settings.unseen_s
        hands = moment.observation.hands
        is_busy = any(one.side == track.hand and one.holding >= settings.object_score for one in hands)
        patience_s = settings.replaced_s if is_busy else settings.free_s
        track.doubt += moment.seconds / max(patience_s, 1e-6)
        return reaches(track.doubt, 1.0)


def _relate(detected: list[Track], moment: TimedObservation) -> None:
    """Note which tracks lie on one thing, as when both hands hold it, and which on two."""
    for track, other in permutations(detected, 2):
        seconds = track.shared_s if iou(track.box, other.box) >= SAME_THING_IOU else track.apart_s
        seconds[other.identity] += moment.seconds
