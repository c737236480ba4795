from firsthand.next_object.habits import MOST_CANDIDATES, pick_ups
from firsthand.store.past_spans import PastSpan


def test_a_known_thing_that_is_no_candidate_is_still_scored():
    objects = [*range(1, MOST_CANDIDATES + 3), 1]
    past = [PastSpan(1, 10 * step, 10 * step + 1, "left", object) for step, object in enumerate(objects)]
    *_, last = pick_ups(past)
    assert last.is_known
    assert last.answer == len(last.cues) - 1
