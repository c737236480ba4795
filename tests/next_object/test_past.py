import pytest
from support import memory_of, random_observations


@pytest.mark.parametrize("seed", range(8))
def test_objects_are_anticipated_from_identities_as_they_were_known(tmp_path, seed):
    earlier = random_observations(seed + 50)
    current = random_observations(seed)
    later = random_observations(seed + 99)
    whole = memory_of(tmp_path / "whole", earlier, current, later)
    for count in range(9 + seed, len(current), 37):
        cut = memory_of(tmp_path / f"cut{count}", earlier, current[:count])
        assert whole.anticipate(2, current[count].time_s) == cut.anticipate()
