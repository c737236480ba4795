import math

import numpy as np
import pytest
import torch

from firsthand.actions import Segment, Settings, Video
from firsthand.actions.aggregates.snippets import past_snippets, surrounding_snippets, windows_of
from firsthand.actions.data.feature_table import CHUNK_NUMBERS, FeatureTable, feature_scale
from firsthand.actions.data.label_table import LabelTable
from firsthand.actions.training.recipes import PAPER_MARGINS, PRESETS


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
        assert table.pooled(*spans + table.offsets[video.name]).numpy() == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize("averages", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_labels_pool_as_one_hot_frames_do(seed, averages):
    rng, classes = np.random.default_rng(seed), ["a", "b", "c"]
    edges = [np.sort(rng.choice(99, 12, replace=False)).reshape(-1, 2) for _ in range(3)]
    videos = [
        Video(str(number), 1, {}, [Segment(a, b, rng.choice(classes)) for a, b in spans], frames=99)
        for number, spans in enumerate(edges)
    ]
    starts, ends = random_spans(rng, 99, [3, 40])
    pooled = LabelTable(videos, classes, torch.eye(3)).pooled(np.arange(3), starts, ends, averages)
    for video, own, *spans in zip(videos, pooled, starts, ends, strict=True):
        one_hot = (video.frame_labels(classes)[:, None] == np.arange(3)).astype(float)
        assert own.numpy() == pytest.approx(pooled_plainly(one_hot, *spans, averages), abs=1e-6)


def test_a_long_segment_is_seen_under_later_short_ones():
    video = Video("v", 1, {}, [Segment(0, 50, "a"), Segment(5, 10, "b"), Segment(20, 25, "b")])
    table = LabelTable([video], ["a", "b"], torch.eye(2))
    assert table.pooled(np.array([0]), np.array([[30]]), np.array([[40]]), False).tolist() == [[[1, 0]]]


def test_features_are_never_read_whole():
    class Endless:
        shape, most_read = (6000, 1024), 0

        def __getitem__(self, rows):
            frames = np.arange(self.shape[0])[rows]
            self.most_read = max(self.most_read, len(frames))
            return np.tile(frames[:, None] / 8, self.shape[1])

    features = Endless()
    table = FeatureTable([Video("v", 1, {"x": features})], "x", [np.repeat([[0.0], [1.0]], 1024, 1)], False)
    assert table.pooled(np.array([3]), np.array([5601]))[0, 0] == 700
    assert features.most_read * 1024 <= CHUNK_NUMBERS < math.prod(features.shape)


def test_snippets_follow_table_1():
    starts, ends = past_snippets(np.array([900]), np.array([15]), Settings(**PRESETS["breakfast"]))
    assert starts[0, :5].tolist() == [750, 780, 810, 840, 870]
    assert starts[0, [5, 10, 15, 25, 40]].tolist() == [600, 450, 0, 0, 0]
    assert (ends - starts)[0].tolist() == [30] * 5 + [60] * 5 + [90] * 5 + [90] * 10 + [60] * 15 + [45] * 20


@pytest.mark.parametrize(("change", "first"), [({"spanning_s": 6}, 720), ({"spanning_share": 0.4}, 540)])
def test_the_spanning_scope_is_limited(change, first):
    starts, _ = past_snippets(
        np.array([900]), np.array([30]), Settings(**PRESETS["epic"] | {"spanning_s": math.inf} | change)
    )
    assert starts.min() == first


def test_past_snippets_are_filled_and_stop_at_the_cut():
    cuts = np.arange(200)
    starts, ends = past_snippets(cuts, np.full(200, 29.97), Settings(**PRESETS["50salads"]))
    assert (starts >= 0).all() and (ends.max(1) == cuts).all() and (ends > starts)[1:].all()


def test_recognition_has_the_windows_of_section_5_5():
    settings = Settings(**PRESETS["epic"] | PAPER_MARGINS)
    starts, ends = surrounding_snippets(windows_of([(0, 100, 120)]), np.array([10]), np.array([170]), settings)
    assert starts[0, [0, 2, 4, 6, 8]].tolist() == [100, 90, 80, 70, 40]
    assert ends[0, [1, 3, 5, 7, 9]].tolist() == [120, 130, 140, 150, 170]
