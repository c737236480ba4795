import math

import numpy as np
import pytest
import torch

from firsthand.actions import Segment, Video
from firsthand.actions.data.feature_table import NUMBERS_AT_A_TIME, FeatureTable
from firsthand.actions.data.label_table import LabelTable
from firsthand.actions.data.standardising import feature_scale


def random_spans(rng, frames, shape):
    return np.sort(rng.integers(0, frames + 1, (2, *shape)), 0)


def pooled_plainly(rows, starts, ends, averages):
    pool = np.mean if averages else np.max
    return np.array([pool(rows[a:b], 0) if a < b else 0 * rows[0] for a, b in zip(starts, ends, strict=True)])


@pytest.mark.parametrize("averages", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_features_pool_as_a_plain_loop_does(seed, averages):
    rng = np.random.default_rng(seed)
    arrays = [rng.normal(3, 2, (rng.integers(1, 5**seed + 1), 3)) for _ in range(3)]
    videos = [Video(str(number), 1, {"x": rows}) for number, rows in enumerate(arrays)]
    scale = feature_scale(videos, "x", 3)
    table = FeatureTable(videos, "x", [scale] * 3, averages)
    for video, rows in zip(videos, arrays, strict=True):
        spans = random_spans(rng, len(rows), [100])
        expected = pooled_plainly((rows - scale[0]) / scale[1], *spans, averages)
        assert table.pool(*spans + table.offsets[video.name]).numpy() == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize("averages", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_labels_pool_as_one_hot_frames_do(seed, averages):
    rng = np.random.default_rng(seed)
    classes = ["a", "b", "c"]
    edges = [np.sort(rng.choice(99, 12, replace=False)).reshape(-1, 2) for _ in range(3)]
    videos = [
        Video(str(number), 1, {}, [Segment(a, b, rng.choice(classes)) for a, b in spans], frames=99)
        for number, spans in enumerate(edges)
    ]
    starts, ends = random_spans(rng, 99, [3, 40])
    pooled = LabelTable(videos, classes, torch.eye(3)).pool(np.arange(3), starts, ends, averages)
    for video, snippets, *spans in zip(videos, pooled, starts, ends, strict=True):
        one_hot = (video.frame_labels(classes)[:, None] == np.arange(3)).astype(float)
        assert snippets.numpy() == pytest.approx(pooled_plainly(one_hot, *spans, averages), abs=1e-6)


def test_a_long_segment_is_seen_under_later_short_ones():
    video = Video("v", 1, {}, [Segment(0, 50, "a"), Segment(5, 10, "b"), Segment(20, 25, "b")])
    table = LabelTable([video], ["a", "b"], torch.eye(2))
    assert table.pool(np.array([0]), np.array([[30]]), np.array([[40]]), False).tolist() == [[[1, 0]]]


def test_features_are_never_read_whole():
    class Endless:
        shape = (6000, 1024)
        most_read = 0

        def __getitem__(self, rows):
            frames = np.arange(self.shape[0])[rows]
            self.most_read = max(self.most_read, len(frames))
            return np.tile(frames[:, None] / 8, self.shape[1])

    features = Endless()
    table = FeatureTable([Video("v", 1, {"x": features})], "x", [np.repeat([[0.0], [1.0]], 1024, 1)], False)
    assert table.pool(np.array([3]), np.array([5601]))[0, 0] == 700
    assert features.most_read * 1024 <= NUMBERS_AT_A_TIME < math.prod(features.shape)
