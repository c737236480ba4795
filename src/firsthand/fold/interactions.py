"""Algorithm 1, lines 10-21: where interactions start and end."""

from itertools import permutations
from operator import itemgetter

from firsthand.base.geometry import SIDES, Side, iou
from firsthand.base.observation import Candidate
from firsthand.fold.settings import Settings
from firsthand.fold.timed_observation import TimedObservation, reaches
from firsthand.fold.tracklet import Tracklet

# The tracker of a completed tracklet runs on until it has not found its thing for this long.
TRACKER_PATIENCE_S = 2.0
SAME_THING_IOU = 0.5


class InteractionFinder:
    """Links each hand's detections into tracklets, and says when a tracklet is complete."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._tracklets: list[Tracklet] = []  # tentative and active, oldest first
        self._put_down: list[Tracklet] = []  # completed, with trackers that still run

    def update(self, sample: TimedObservation) -> list[Tracklet]:
        """Take in one sample, and return the tracklets that it completes."""
        # Line 10: each detection (b^o, b^h) continues a tracklet of its hand, or begins a tentative one.
        detected = []
        for side in SIDES:
            detected += self._link_detections(side, sample)
        missed = [tracklet for tracklet in self._tracklets if tracklet.confirmed and tracklet not in detected]

        # Lines 11-14: s_o of detections within the last w_s make a new tracklet o_i.
        self._confirm_new_tracklets(sample)

        # Lines 16-17: where the detector missed o_i, its tracker T_{o_i} gives the box.
        if self._settings.use_tracker:
            for tracklet in missed:
                if self._run_tracker(tracklet, sample):
                    tracklet.boxes.append((sample.start_s, *tracklet.box))

        # Lines 18-20: o_i is complete after e_o without a detection, while its hand is in view.
        completed = []
        for tracklet in missed:
            if self._count_miss(tracklet, sample):
                self._tracklets.remove(tracklet)
                completed.append(tracklet)

        # Section 3.1, "Assignment and storing": running trackers are evidence of which object a tracklet is.
        _record_overlaps(detected, sample)
        if self._settings.use_tracker:
            self._follow_put_down(completed, sample)
        return completed

    def active(self) -> list[Tracklet]:
        """Return the confirmed tracklets that are not complete."""
        return [tracklet for tracklet in self._tracklets if tracklet.confirmed]

    def earliest_start_s(self, side: Side, now_s: float) -> float:
        """Return the earliest time at which a tracklet of this hand that completes later can have started."""
        return min((tracklet.start_s for tracklet in self._tracklets if tracklet.hand == side), default=now_s)

    def flush(self) -> list[Tracklet]:
        """Complete and return every active tracklet, as at the end of the video."""
        completed = self.active()
        self._tracklets = []
        self._put_down = []
        return completed

    def _link_detections(self, side: Side, sample: TimedObservation) -> list[Tracklet]:
        """Add each of one hand's detections to a tracklet, and return those tracklets."""
        detections = self._detections(side, sample)
        if not detections:
            return []
        tracklets = [tracklet for tracklet in self._tracklets if tracklet.hand == side]
        matches = self._match(tracklets, detections, sample)
        for detection in detections:
            if detection not in matches.values():
                matches[self._begin_tracklet(side, detection, sample)] = detection
        for tracklet, detection in matches.items():
            tracklet.add_detection(detection, sample)
        return list(matches)

    def _detections(self, side: Side, sample: TimedObservation) -> list[Candidate]:
        """Return the part of B^o_t that one hand holds."""
        if not self._is_in_view(side, sample):
            return []
        lowest_score = self._settings.object_score
        candidates = sample.observation.candidates
        return [candidate for candidate in candidates if candidate.hand == side and candidate.score >= lowest_score]

    def _is_in_view(self, side: Side, sample: TimedObservation) -> bool:
        lowest_score = self._settings.hand_score
        return any(hand.side == side and hand.score >= lowest_score for hand in sample.observation.hands)

    def _match(
        self, tracklets: list[Tracklet], candidates: list[Candidate], sample: TimedObservation
    ) -> dict[Tracklet, Candidate]:
        """Pair tracklets with candidates greedily: active tracklets first, then by overlap plus similarity."""
        settings = self._settings
        options = []
        for tracklet in tracklets:
            for candidate in candidates:
                overlap = tracklet.overlap(candidate.box, sample)
                similarity = float(tracklet.recent_feature @ candidate.feature)
                is_match = overlap >= settings.match_iou
                # Not in the paper, which goes by IoU alone: a match must be somewhat similar, and a close one may jump.
                if similarity < settings.match_similarity:
                    is_match = False
                if similarity > settings.follow_similarity:
                    is_match = True
                if is_match:
                    priority = (tracklet.confirmed, overlap + similarity)
                    options.append((priority, tracklet, candidate))
        matches: dict[Tracklet, Candidate] = {}
        for _, tracklet, candidate in sorted(options, key=itemgetter(0), reverse=True):
            if tracklet not in matches and candidate not in matches.values():
                matches[tracklet] = candidate
        return matches

    def _begin_tracklet(self, side: Side, detection: Candidate, sample: TimedObservation) -> Tracklet:
        """Begin a tentative tracklet, and note the trackers of put-down things that lie on its first box."""
        tracklet = Tracklet(side, detection.box, detection.feature, sample.start_s)
        for earlier in self._put_down:
            overlaps = earlier.overlap(detection.box, sample) >= SAME_THING_IOU
            if overlaps and earlier.recent_feature @ detection.feature >= self._settings.match_similarity:
                tracklet.tracked_from[earlier.assignment] = earlier.confidence
        self._tracklets.append(tracklet)
        return tracklet

    def _confirm_new_tracklets(self, sample: TimedObservation) -> None:
        """Confirm the tentative tracklets with enough recent detections, and drop those with none."""
        settings = self._settings
        tentative = [tracklet for tracklet in self._tracklets if not tracklet.confirmed]
        if not tentative:
            return
        busy_hands = {tracklet.hand for tracklet in self.active()}
        for tracklet in tentative:
            # Not in the paper: s_o and w_s are longer for a hand that has an interaction already.
            extra_s = settings.rival_s if tracklet.hand in busy_hands else 0.0

            # The window w_s holds the samples that lie mostly within it, and always the latest.
            window_start_s = min(sample.end_s - settings.start_window_s - extra_s + sample.seconds / 2, sample.start_s)
            tracklet.forget_pending_until(window_start_s)
            detected_s = sum(earlier.seconds for earlier, _ in tracklet.pending)
            if reaches(detected_s, settings.start_s + extra_s):
                tracklet.confirm()
            elif not tracklet.pending:
                self._tracklets.remove(tracklet)

    def _run_tracker(self, tracklet: Tracklet, sample: TimedObservation) -> bool:
        """Move an undetected tracklet to its thing, and return whether that was found.

        It is sought among perception's tracked boxes, the weak detections, and those of the other hand.
        """
        taken = self._detections(tracklet.hand, sample)
        candidates = [candidate for candidate in sample.observation.candidates if candidate not in taken]
        match = self._match([tracklet], candidates, sample).get(tracklet)
        if match is None:
            return False
        tracklet.move_to(match, sample)
        return True

    def _count_miss(self, tracklet: Tracklet, sample: TimedObservation) -> bool:
        """Count a sample without a detection against a tracklet, and return whether that completes it."""
        settings = self._settings
        if settings.wait_for_hand and not self._is_in_view(tracklet.hand, sample):
            # A hand that is out of view is taken to hold on, so the miss does not count.
            # Not in the paper: the default leaves the end at the last detection, and waits only for `unseen_s`.
            if not settings.end_when_last_held and not tracklet.doubt:
                tracklet.end_s = sample.end_s
            return sample.end_s - tracklet.seen_s > settings.unseen_s

        # Not in the paper, which has one e_o: it depends on whether the hand is free or holds something else.
        hands = sample.observation.hands
        is_busy = any(hand.side == tracklet.hand and hand.holding >= settings.object_score for hand in hands)
        patience_s = settings.replaced_s if is_busy else settings.free_s
        tracklet.doubt += sample.seconds / max(patience_s, 1e-6)
        return reaches(tracklet.doubt, 1.0)

    def _follow_put_down(self, completed: list[Tracklet], sample: TimedObservation) -> None:
        """Run the trackers of things that were put down, add those just completed, and stop those that are lost."""
        for tracklet in self._put_down:
            self._run_tracker(tracklet, sample)
        followed = self._put_down + completed
        self._put_down = [tracklet for tracklet in followed if sample.end_s - tracklet.seen_s < TRACKER_PATIENCE_S]


def _record_overlaps(detected: list[Tracklet], sample: TimedObservation) -> None:
    """Add up how long each pair of tracklets lies on one thing, as when both hands hold it, or on two."""
    for tracklet, other in permutations(detected, 2):
        if iou(tracklet.box, other.box) >= SAME_THING_IOU:
            tracklet.shared_s[other.assignment] += sample.seconds
        else:
            tracklet.apart_s[other.assignment] += sample.seconds
