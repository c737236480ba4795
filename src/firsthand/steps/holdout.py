"""Choosing the recordings on which a model is scored, so that nobody in them is also trained on."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from firsthand.actions import Dataset
from firsthand.base.errors import SettingError

PARTS = 4  # of which one is held out
FEWEST_JUDGED = 10  # segments on each side
PERSON_KEY = re.compile(
    r"(person|participant|subject|worker|wearer|operator|user|employee|child|infant|student|patient|surgeon|cook|who)"
    r"[ _-]?(id|name|no|nr|number|code)?"
)
TagsByVideo = Mapping[str, frozenset[str]]  # by the video's name, in lower case


class HoldoutSplit(NamedTuple):
    training: Dataset
    held_out: Dataset


def person_tags(tags: Mapping[str, Sequence[str]], key: str | None = None) -> TagsByVideo:
    """Return each video's tags that may stand for a person.

    They are those of `key`, or else of the keys that are words for a person. Failing that, it is any tag that is not
    on every video.
    """
    lowered = {name: frozenset(map(str.casefold, video_tags)) for name, video_tags in tags.items()}
    if key:
        keyed = _with_key(lowered, re.compile(re.escape(key.casefold())))
        if not all(keyed.values()):
            raise SettingError(f"not every labelled recording has a tag {key}=...")
        return keyed

    keyed = _with_key(lowered, PERSON_KEY)
    people = set(filter(None, keyed.values()))
    if len(people) > 1:
        return keyed
    return {name: video_tags | keyed[name] for name, video_tags in _varied(lowered).items()}


def with_groups(data: Dataset, tags: TagsByVideo) -> Dataset:
    """Give one group to the videos that share a tag, directly or through others. A tag on all of them joins none."""
    varied = _varied(tags)
    groups: list[frozenset[str]] = []
    for video_tags in set(varied.values()):
        joined = [group for group in groups if group & video_tags]
        groups = [group for group in groups if not group & video_tags]
        groups.append(video_tags.union(*joined))
    group_name_by_tag = {tag: ", ".join(sorted(group)) for group in groups for tag in group}

    videos = []
    for video in data.videos:
        video_tags = varied[video.name]
        videos.append(replace(video, group=group_name_by_tag[min(video_tags)]) if video_tags else video)
    return replace(data, videos=videos)


def choose_split(data: Dataset, tags: TagsByVideo) -> HoldoutSplit | None:
    """Return the first split with enough labels on both sides. `data` comes from `with_groups`."""
    groups = {video.group for video in data.videos}
    if len(groups) == 1 and None not in groups:
        splits = _crossed_splits(data, _varied(tags))
    else:
        splits = (HoldoutSplit(*data.hold_out(part, PARTS)) for part in range(PARTS))
    for split in splits:
        if min(map(count_segments, split)) >= FEWEST_JUDGED:
            return split
    return None


def why_no_split(data: Dataset, tags: TagsByVideo) -> str:
    """Say why `choose_split` found none, and what would help."""
    count = count_segments(data)
    if count < PARTS * FEWEST_JUDGED:
        return f"{count} labelled actions are too few to judge the model by; {PARTS * FEWEST_JUDGED} would do"
    if any(_varied(tags).values()):
        return (
            f"no recordings with {FEWEST_JUDGED} labels can be held out without a tag on both sides; "
            "label another person, or name the person's key with --group-by"
        )
    return f"fewer than {FEWEST_JUDGED} of the labels are outside the largest recording; label more in another"


def describe_split(split: HoldoutSplit, tags: TagsByVideo) -> str:
    """Say what was held out, and whether a person is on both sides."""
    training_names = [video.name for video in split.training.videos]
    held_out_names = [video.name for video in split.held_out.videos]
    if set(training_names) & set(held_out_names):
        return f"a quarter of the labels of {held_out_names[0]}"

    training_tags = {tag for name in training_names for tag in tags[name]}
    held_out: list[str] = []
    shared: set[str] = set()
    for name in held_out_names:
        held_out += sorted(tags[name] - training_tags) or [name]
        shared |= tags[name] & training_tags
    description = ", ".join(dict.fromkeys(held_out))
    return f"{description}; {', '.join(sorted(shared))} is on both sides" if shared else description


def count_segments(data: Dataset) -> int:
    return sum(len(video.segments) for video in data.videos)


def _with_key(tags: TagsByVideo, key: re.Pattern[str]) -> TagsByVideo:
    """Keep the tags KEY=VALUE whose key matches."""

    def has_key(tag: str) -> bool:
        return "=" in tag and key.fullmatch(tag.partition("=")[0]) is not None

    return {name: frozenset(filter(has_key, video_tags)) for name, video_tags in tags.items()}


def _varied(tags: TagsByVideo) -> TagsByVideo:
    """Keep the tags that some video lacks."""
    everywhere = frozenset.intersection(*tags.values())
    return {name: video_tags - everywhere for name, video_tags in tags.items()}


def _crossed_splits(data: Dataset, tags: TagsByVideo) -> Iterator[HoldoutSplit]:
    """Hold out the videos with one set of tags, and train on those that have none of them. The largest set is first.

    This is for tags that join all videos, as when everyone was filmed on each day.
    """
    sizes = Counter[frozenset[str]]()
    for video in data.videos:
        sizes[tags[video.name]] += len(video.segments)
    for held_tags, _ in sizes.most_common():
        held_out = [video for video in data.videos if tags[video.name] == held_tags]
        training = [video for video in data.videos if not tags[video.name] & held_tags]
        if training:
            yield HoldoutSplit(replace(data, videos=training), replace(data, videos=held_out))
