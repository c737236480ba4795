import pytest
from action_samples import cooking


@pytest.mark.parametrize("people", [1, 2, 7])
def test_held_out_parts_share_out_the_people(people):
    data = cooking(people)
    parts = [data.hold_out(part, 5) for part in range(min(max(people, 2), 5))]
    assert sorted(video.name for _, held in parts for video in held.videos) == sorted(
        video.name for video in data.videos
    )
    for kept, held in parts:
        assert len(kept.videos) + len(held.videos) == len(data.videos)
        assert people == 1 or not {video.group for video in kept.videos} & {video.group for video in held.videos}
