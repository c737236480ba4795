import pytest
from support import basis_feature, during, folded, memory_of, observations, thing

from firsthand import PAPER, Settings
from firsthand.base.observation import unit
from firsthand.fold.fold import Galleries

CUP, KNIFE, LID = thing(0), thing(1), thing(2)


def holds(*phases, settings=None, galleries=None):
    found, _ = folded(observations(*phases), settings, galleries)
    return [(span.hand, span.start_s, span.end_s, span.object) for span in found]


@pytest.mark.parametrize("settings", [Settings(), PAPER])
@pytest.mark.parametrize(
    ("phases", "expected"),
    [
        pytest.param([during(1, right=[]), during(0.25, right=[CUP]), during(3, right=[])], [], id="a blip"),
        pytest.param(
            [during(1, right=[]), during(2, right=[CUP]), during(3, right=[])],
            [("right", 1, 3, 1)],
            id="seen free",
        ),
        pytest.param(
            [during(2, right=[CUP]), during(0.25, right=[]), during(2, right=[CUP])],
            [("right", 0, 4.25, 1)],
            id="a missed detection",
        ),
        pytest.param(
            [during(2, right=[CUP]), during(6, left=[]), during(2, right=[CUP])],
            [("right", 0, 10, 1)],
            id="out of view",
        ),
        pytest.param(
            [during(2, right=[CUP]), during(4, right=[KNIFE]), during(2, right=[CUP])],
            [("right", 0, 2, 1), ("right", 2, 6, 2), ("right", 6, 8, 1)],
            id="takes something else",
        ),
        pytest.param(
            [during(1, left=[CUP]), during(3, left=[CUP], right=[CUP])],
            [("left", 0, 4, 1), ("right", 1, 4, 1)],
            id="both hands",
        ),
        pytest.param(
            [during(1, left=[CUP]), during(3, left=[CUP, LID])],
            [("left", 0, 4, 1), ("left", 1, 4, 2)],
            id="two things in one hand",
        ),
    ],
)
def test_where_interactions_start_and_end(phases, expected, settings):
    assert holds(*phases, settings=settings) == expected


def test_a_hand_that_comes_back_empty():
    phases = during(2, right=[CUP]), during(5), during(2, right=[])
    assert holds(*phases) == [("right", 0, 2, 1)]
    assert holds(*phases, settings=PAPER) == [("right", 0, 7, 1)]


def test_without_waiting_for_the_hand_a_hold_breaks_out_of_view():
    phases = during(2, right=[CUP]), during(5), during(2, right=[CUP])
    assert holds(*phases, settings=PAPER.changed(wait_for_hand=False)) == [
        ("right", 0, 2, 1),
        ("right", 7, 9, 1),
    ]


def test_the_tracker_carries_the_box_while_the_hand_is_out_of_view():
    def at(step):
        return thing(0, box=(0.03 * step, 0.3, 0.03 * step + 0.15, 0.5))

    unseen = [during(0.25, sighted=[at(step)]) for step in range(1, 13)]
    seen = observations(during(2, right=[at(0)]), *unseen, during(2, right=[at(12)]))
    (carried,), _ = folded(seen, PAPER)
    assert [box[0] for box in carried.boxes] == [observation.time_s for observation in seen]
    assert len(folded(seen, PAPER.changed(use_tracker=False))[0]) == 2


def test_a_tracker_overrides_a_changed_appearance():
    turned = thing(0, feature=unit(0.45 * basis_feature(0) + basis_feature(5)))
    phases = during(2, right=[CUP]), during(4, right=[], sighted=[CUP]), during(2, right=[turned])
    assert [hold[3] for hold in holds(*phases)] == [1, 1]
    assert [hold[3] for hold in holds(*phases, settings=Settings(use_tracker=False))] == [1, 2]


def test_a_hand_over_keeps_the_object_whatever_it_looks_like():
    other_view = thing(0, feature=basis_feature(5))
    phases = (
        during(2, left=[CUP]),
        during(1, left=[CUP], right=[other_view]),
        during(3, left=[], right=[other_view]),
    )
    assert [hold[3] for hold in holds(*phases)] == [1, 1]


def test_pieces_of_one_hold_are_rejoined():
    jumped = thing(3, feature=unit(0.45 * basis_feature(0) + 0.9 * basis_feature(5)))
    phases = during(3, right=[CUP]), during(3, right=[jumped])
    assert holds(*phases, settings=Settings(object_similarity=0.4)) == [("right", 0, 6, 1)]
    assert len(holds(*phases, settings=Settings(object_similarity=0.4, rejoin_s=0))) == 2


def test_a_flicker_to_a_neighbour_starts_nothing():
    assert holds(during(2, right=[CUP]), during(1, right=[KNIFE]), during(2, right=[CUP])) == [("right", 0, 5, 1)]


def test_twins_that_are_seen_at_once_are_two_objects():
    phase = during(3, left=[CUP], right=[thing(3, feature=basis_feature(0))])
    assert [hold[3] for hold in holds(phase)] == [1, 2]
    assert [hold[3] for hold in holds(phase, settings=PAPER)] == [1, 1]


def test_assignment_uses_the_mean_similarity_and_not_the_nearest_member():
    galleries = Galleries()
    for identity, feature in (
        (1, basis_feature(0)),
        (1, basis_feature(7)),
        (2, unit(basis_feature(0) + 0.8 * basis_feature(8))),
    ):
        galleries.objects.add(identity, feature)
    assert holds(during(2, right=[CUP]), galleries=galleries)[0][3] == 2


@pytest.mark.parametrize(("likeness", "room", "same"), [(0.7, 0, True), (0.7, 1, False), (0.9, 1, True)])
def test_between_recordings_a_doubtful_likeness_needs_the_same_room(tmp_path, likeness, room, same):
    alike = thing(0, feature=likeness * basis_feature(0) + (1 - likeness**2) ** 0.5 * basis_feature(1))
    memory_of(tmp_path / "m", observations(during(3, right=[thing(0)])))
    memory = memory_of(tmp_path / "m", observations(during(3, right=[alike], place=room)))
    for _ in range(2):
        assert (len(memory.objects()) == 1) == same
        memory.rebuild()
