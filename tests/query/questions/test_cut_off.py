import json
from dataclasses import replace

import pytest
from support import during, memory_of, observations, random_observations, thing

MUG = [thing(0)]
FREE = during(3, left=[], right=[])
IN_LEFT = during(3, left=MUG, right=[])
IN_RIGHT = during(3, left=[], right=MUG)
IN_BOTH = during(3, left=MUG, right=MUG)
LEFT_OUT_OF_VIEW = during(6, right=[])


@pytest.mark.parametrize(
    ("phases", "start_note", "end_note"),
    [
        ([FREE, IN_LEFT, FREE], None, None),
        ([FREE, IN_LEFT], None, "still in the left hand when the recording ended"),
        ([IN_RIGHT, FREE], "already in the right hand when the recording began", None),
        ([FREE, IN_LEFT, LEFT_OUT_OF_VIEW], None, "last seen in the left hand, which then left the view"),
        ([LEFT_OUT_OF_VIEW, IN_LEFT, FREE], "already in the left hand when that came into view", None),
        ([FREE, IN_RIGHT, IN_LEFT], None, "still in the left hand when the recording ended"),
        ([FREE, IN_BOTH, LEFT_OUT_OF_VIEW], None, "last seen in the left hand, which then left the view"),
    ],
)
def test_only_what_was_seen_is_a_pick_up_or_a_put_down(run, tmp_path, phases, start_note, end_note):
    memory = memory_of(tmp_path / "m", observations(*phases))
    for question, note in (("taken", start_note), ("left", end_note), ("last-left", end_note)):
        answer = memory.ask(question, object=1)
        (result,) = answer.results
        assert (result.start_note, result.end_note) == (start_note, end_note)
        assert not (note and answer.totals)

        command = ["ask", memory.path, question, "--object", 1]
        printed = run(*command).stdout
        if note:
            assert note in printed
        else:
            assert "not seen" not in printed
        (plain,) = json.loads(run(*command, "--json").stdout)["results"]
        assert plain["start_seen"] is (start_note is None) and plain["end_seen"] is (end_note is None)


def test_a_gap_is_no_put_down(tmp_path):
    after_gap = [replace(sample, time_s=sample.time_s + 60) for sample in observations(IN_LEFT, FREE)]
    memory = memory_of(tmp_path / "m", observations(FREE, IN_LEFT) + after_gap)
    assert [(result.start_note, result.end_note) for result in memory.ask("left", object=1).results] == [
        (None, "still in the left hand when a gap in the recording began"),
        ("already in the left hand after a gap in the recording", None),
    ]


def test_a_hand_that_passes_a_thing_on_does_not_put_it_down(tmp_path):
    memory = memory_of(tmp_path / "m", observations(FREE, IN_RIGHT, IN_LEFT, FREE))

    def spans(question, hand):
        return [(result.start_s, result.end_s) for result in memory.ask(question, object=1, hand=hand).results]

    assert spans("left", "right") == spans("last-left", "right") == spans("taken", "left") == []
    assert spans("left", "left") == spans("taken", "right") == [(3, 9)]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("hand", [None, "left", "right"])
def test_nothing_is_put_down_while_a_hand_still_has_it(tmp_path, seed, hand):
    memory = memory_of(tmp_path / "m", random_observations(seed))
    for object in memory.objects():
        holds = memory.interactions(object=object.id)
        for result in memory.ask("left", object=object.id, hand=hand).results:
            assert not any(hold.start_s <= result.end_s < hold.end_s for hold in holds)
            assert not result.end_seen or any(hold.end_seen and hold.end_s == result.end_s for hold in holds)
