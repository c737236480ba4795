"""Choosing the recordings on which a model is scored, so that nobody in them is also trained on."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from firsthand.actions import Dataset, Video
from firsthand.base.errors import SettingError

PARTS = 4
FEWEST_JUDGED = 10  # segments on each side
PERSON_KEY = re.compile(
    r"(person|participant|subject|worker|wearer|operator|user|employee|child|infant|student|patient|surgeon|cook|who)"
    r"[ _-]?(id|name|no|nr|number|code)?"
)
Tags = Mapping[str, frozenset[str]]  # by a video's name
Split = tuple[Dataset, Dataset]  # what is trained on, and what is scored


def person_tags(tags: Mapping[str, Sequence[str]], key: str | None = None) -> Tags:
    """Return each video's tags that may stand for a person.

    They are those of `key`, or else of the keys that are words for a person. Failing that, it is any tag that is not
    on every video.
    """
    folded = {name: frozenset(tag.casefold() for tag in own) for name, own in tags.items()}
    if key:
        named = _with_key(folded, re.compile(re.escape(key.casefold())))
        if not all(named.values()):
            raise SettingError(f"not every labelled recording has a tag {key}=...")
        return named

    named = _with_key(folded, PERSON_KEY)
    if len(set(named.values()) - {frozenset()}) > 1:
        return named
    everywhere = frozenset.intersection(*folded.values())
    return {name: (own - everywhere) | named[name] for name, own in folded.items()}


def with_groups(data: Dataset, tags: Tags) -> Dataset:
    """Give one group to the videos that share a tag, directly or through others. A tag on all of them joins none."""
    varied = _varied(tags)
    groups: list[frozenset[str]] = []
    for own in set(varied.values()):
        joined = own.union(*(group for group in groups if group & own))
        groups = [*(group for group in groups if not group & own), joined]
    names = {tag: ", ".join(sorted(group)) for group in groups for tag in group}
    videos = [
        replace(video, group=names[min(varied[video.name])]) if varied[video.name] else video for video in data.videos
    ]
    return replace(data, videos=videos)


def choose_split(data: Dataset, tags: Tags) -> Split | None:
    """Return the first split with enough labels on both sides. `data` comes from `with_groups`."""
    groups = {video.group for video in data.videos}
    is_crossed = len(groups) == 1 and None not in groups
    splits = _crossed_splits(data, _varied(tags)) if is_crossed else (data.hold_out(n, PARTS) for n in range(PARTS))
    return next((split for split in splits if min(map(count_segments, split)) >= FEWEST_JUDGED), None)


def why_no_split(data: Dataset, tags: Tags) -> str:
    count = count_segments(data)
    if count < PARTS * FEWEST_JUDGED:
        return f"{count} labelled actions are too few to judge the model by; {PARTS * FEWEST_JUDGED} would do"
    if any(_varied(tags).values()):
        return (
            f"no recordings with {FEWEST_JUDGED} labels can be held out without a tag on both sides; "
            "label another person, or name the person's key with --group-by"
        )
    return f"fewer than {FEWEST_JUDGED} of the labels are outside the largest recording; label more in another"


def describe_split(split: Split, tags: Tags) -> str:
    """Say what was held out, and whether a person is on both sides."""
    training, held_out = split
    if {video.name for video in training.videos} & {video.name for video in held_out.videos}:
        return f"a quarter of the labels of {held_out.videos[0].name}"
    trained_on = frozenset[str]().union(*(tags[video.name] for video in training.videos))
    names = [name for video in held_out.videos for name in sorted(tags[video.name] - trained_on) or [video.name]]
    shared = sorted({tag for video in held_out.videos for tag in tags[video.name] & trained_on})
    words = ", ".join(dict.fromkeys(names))
    return f"{words}; {', '.join(shared)} is on both sides" if shared else words


def count_segments(data: Dataset) -> int:
    return sum(len(video.segments) for video in data.videos)


def _with_key(tags: Tags, key: re.Pattern[str]) -> Tags:
    return {
        name: frozenset(tag for tag in own if "=" in tag and key.fullmatch(tag.partition("=")[0]))
        for name, own in tags.items()
    }


def _varied(tags: Tags) -> Tags:
    everywhere = frozenset.intersection(*tags.values())
    return {name: own - everywhere for name, own in tags.items()}


def _crossed_splits(data: Dataset, tags: Tags) -> Iterator[Split]:
    """Hold out the videos with one set of tags, and train on those that have none of them. The largest set is first.

    This is for tags that join all videos, as when everyone was filmed on each day.
    """
    sizes = Counter[frozenset[str]]()
    for video in data.videos:
        sizes[tags[video.name]] += len(video.segments)
    for held_tags, _ in sizes.most_common():
        held_out: list[Video] = [video for video in data.videos if tags[video.name] == held_tags]
        training = [video for video in data.videos if not tags[video.name] & held_tags]
        if training:
            yield replace(data, videos=training), replace(data, videos=held_out)
