"""An anticipation does not change when everything after its cut is changed."""

from dataclasses import replace

import numpy as np
import pytest
from action_samples import CLASSES, FPS, cooking, tiny_model

from firsthand.actions import Segment
from firsthand.actions.data.windows import Windows

CASES = [
    *(("next", {"input": reads}) for reads in ("labels", "features", "both", "segmentation+features")),
    *(("next", {"input": "both", "pooling": pooling}) for pooling in ("mean", "sample", "bilstm")),
    ("next", {"input": "both", "method": "paper", "preset": "breakfast"}),
    *(("dense", {"input": "both", "decoder": decoder}) for decoder in ("direct", "greedy", "sampled")),
]


def rewritten(video, first, rng):
    """Other features and labels from frame `first` on, another length, and another name and activity."""
    rows = np.vstack([video.features["features"][:first], rng.normal(0, 9, (rng.integers(50, 200), 12))])
    segments = [
        replace(segment, end_s=min(segment.end_s, first / FPS))
        for segment in video.segments
        if video.span(segment)[0] < first
    ]
    segments.append(Segment(first / FPS, len(rows) / FPS, rng.choice(CLASSES)))
    return replace(video, name="other", activity=None, features={"features": rows}, segments=segments, frames=-1)


@pytest.mark.parametrize(("task", "changes"), CASES)
def test_only_the_past_counts(task, changes):
    model = tiny_model(task, **changes)
    video = cooking(1, seed=1).videos[0]
    rng = np.random.default_rng(0)
    question = {"observed": np.ones(1), "remaining": np.zeros(1), "ahead": np.array([[0.1, 1, 2]])}

    def anticipated(video, cut):  # from the whole video, as evaluation does it
        return model.scores([video], Windows.from_rows([(0, cut, cut)]), question if task == "dense" else None)[
            "action"
        ]

    for cut in (0, 1, video.span(video.segments[2])[0], 64, 67):
        assert np.array_equal(anticipated(video, cut), anticipated(rewritten(video, cut, rng), cut))
    assert not np.array_equal(anticipated(video, 67), anticipated(rewritten(video, 30, rng), 67))


def test_the_calls_for_one_video_are_causal_too():
    video = cooking(1, seed=1).videos[0]
    other = rewritten(video, 52, np.random.default_rng(0))
    next_model = tiny_model("next", input="both")
    dense_model = tiny_model("dense", input="both")
    assert (
        next_model.next_action(video, 10.5) == next_model.next_action(other, 10.5) != next_model.next_action(other, 11)
    )
    assert dense_model.forecast(video, 30, 10.5) == dense_model.forecast(other, 30, 10.5)
