import pytest
from support import during, memory_of, observations, random_observations, thing

from firsthand import Settings
from firsthand.next_object.past import known_as_it_happened, known_at


@pytest.mark.parametrize("seed", range(8))
def test_objects_are_anticipated_from_identities_as_they_were_known(tmp_path, seed):
    earlier = random_observations(seed + 50)
    current = random_observations(seed)
    later = random_observations(seed + 99)
    whole = memory_of(tmp_path / "whole", earlier, current, later)
    for count in range(9 + seed, len(current), 37):
        cut = memory_of(tmp_path / f"cut{count}", earlier, current[:count])
        assert whole.anticipate(2, current[count].time_s) == cut.anticipate()


def probabilities(answer):
    return [guess["probability"] for guess in answer["next"]]


@pytest.mark.parametrize("seed", range(6))
def test_hindsight_does_not_give_the_future_away(tmp_path, seed):
    recordings = [random_observations(seed + 50)] if seed % 2 else []
    current = random_observations(seed)
    whole = memory_of(tmp_path / "whole", *recordings, current, settings=Settings())
    for object in whole.objects():
        whole.rename(f"thing {object.id}", object=object.id)
    recording = len(recordings) + 1
    for count in range(19 + seed, len(current), 53):
        cut = memory_of(tmp_path / f"cut{count}", *recordings, current[:count], settings=Settings())
        at_s = current[count].time_s
        assert known_at(whole.path, recording, at_s).spans == known_at(cut.path, recording, at_s).spans
        assert probabilities(whole.anticipate(recording, at_s)) == probabilities(cut.anticipate())


def test_a_routine_learns_from_the_same_past_with_and_without_hindsight(tmp_path):
    online = memory_of(tmp_path / "online", random_observations(1), random_observations(2))
    settled = memory_of(tmp_path / "settled", random_observations(1), random_observations(2), settings=Settings())
    assert online.interactions() != settled.interactions()
    assert known_as_it_happened(online.path, 600).spans == known_as_it_happened(settled.path, 600).spans


def test_guesses_have_the_stored_ids_and_follow_corrections(tmp_path):
    seen = observations(*(during(3, right=held) for number in range(4) for held in ([thing(number)], [])))
    memory = memory_of(tmp_path / "m", seen, settings=Settings())

    def guessed():
        return sorted(guess["object"] or 0 for guess in memory.anticipate(1, 23)["next"])

    assert guessed() == [0, 1, 2, 3, 4]
    memory.merge(objects=[1, 2])
    memory.delete(interaction=3)
    memory.add(1, 1, 2, hand="left")
    assert guessed() == [0, 1, 4, 5]
