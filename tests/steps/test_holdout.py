import itertools
import random

import pytest

from firsthand import SettingError
from firsthand.actions import Dataset, Segment, Video
from firsthand.steps import holdout


def split_of(tags, key=None, labels=None):
    """Return the numbers of the videos that are trained on and held out, and the words for it."""
    videos = [
        Video(str(number), 1, segments=[Segment(start, start + 1, "ab"[start % 2]) for start in range(count)])
        for number, count in enumerate(labels or [20] * len(tags))
    ]
    chosen = holdout.person_tags({str(number): words.split() for number, words in enumerate(tags)}, key)
    data = holdout.with_groups(Dataset(videos), chosen)
    split = holdout.choose_split(data, chosen)
    if not split:
        return holdout.why_no_split(data, chosen)
    return *([int(video.name) for video in side.videos] for side in split), holdout.describe_split(split, chosen)


def crossed(key):
    return [f"day={day} {key}={name}" for name in ("anna", "ben") for day in (1, 2)]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (crossed("Worker"), ([2, 3], [0, 1], "worker=anna")),
        (crossed("participant_id"), ([2, 3], [0, 1], "participant_id=anna")),
        (crossed("proband"), ([3], [0], "day=1, proband=anna")),
        (["a=1 z=anna", "a=2 z=anna", "a=3 z=ben"], ([2], [0, 1], "a=1, z=anna, a=2")),
        (["anna", "ben", "anna"], ([1], [0, 2], "anna")),
        (["worker=anna", "worker=anna"], ([1], [0], "0; worker=anna is on both sides")),
        (["", ""], ([1], [0], "0")),
    ],
)
def test_what_is_held_out(tags, expected):
    assert split_of(tags) == expected


def test_the_user_names_the_key():
    assert split_of(crossed("proband"), "Proband") == ([2, 3], [0, 1], "proband=anna")
    with pytest.raises(SettingError, match="not every"):
        split_of(crossed("proband"), "site")


def test_someone_with_too_few_labels_is_passed_over():
    assert split_of(["worker=anna", "worker=ben", "worker=cy"], labels=[3, 20, 20])[2] == "worker=ben"


@pytest.mark.parametrize("seed", range(40))
def test_nobody_is_on_both_sides_whatever_the_key_is_called(seed):
    chance = random.Random(seed)
    key = chance.choice(["aa", "mm", "zz", "worker"])
    people = [0, 1, *chance.choices(range(4), k=5)]
    tags = [f"{key}={person} day={chance.randrange(5)} room={chance.randrange(3)}" for person in people]
    split = split_of(tags)
    if isinstance(split, str):
        assert "--group-by" in split
    else:
        assert all(people[trained] != people[held] for trained, held in itertools.product(*split[:2]))
