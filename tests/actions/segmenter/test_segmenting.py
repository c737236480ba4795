import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from action_samples import CLASSES, FPS, QUICK, cooking, tiny_model

from firsthand.actions import Dataset, Segment, Video, evaluate, load, model, train
from firsthand.actions.bigrams import count_bigrams
from firsthand.actions.data.dataset import runs
from firsthand.actions.model_card import ModelCard
from firsthand.actions.segmenter import consensus, u_net
from firsthand.actions.segmenter.action_totals import total_statistics
from firsthand.actions.segmenter.grammar import grammar_statistics
from firsthand.actions.segmenter.semi_markov import SampledPaths, SemiMarkovModel, sample_paths
from firsthand.actions.segmenter.smoothing import smoothed_labels
from firsthand.actions.segmenter.step_features import feature_changes
from firsthand.actions.training.recipes import choose_settings


@pytest.mark.parametrize("seed", range(3))
def test_paths_are_drawn_as_often_as_they_are_likely(seed):
    rng = np.random.default_rng(seed)
    evidence, openings, durations = rng.normal(size=(3, 5, 3))
    follows = rng.random((4, 3)) * (1 - np.eye(4, 3)) + 1e-12

    def odds(path):
        starts, ends, labels = runs(path)
        per_segment = openings[starts, labels] + durations[ends - starts - 1, labels]
        return np.exp(evidence[range(5), path].sum() + per_segment.sum()) * follows[[3, *labels[:-1]], labels].prod()

    every = np.array(list(itertools.product(range(3), repeat=5)))
    expected = np.average(np.eye(3)[every], 0, list(map(odds, every)))
    drawn = sample_paths(SemiMarkovModel(np.arange(3), follows, durations), evidence, openings, 8000)
    assert drawn.shares == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("block_size", [2, 256])
def test_a_segment_that_most_paths_have_nearby_beats_the_commonest_path(monkeypatch, block_size):
    monkeypatch.setattr(consensus, "SEGMENTS_AT_A_TIME", block_size)
    texts = ["aaaaaaaaaa"] * 2 + ["aabbbbaaaa", "aaabbbbaaa", "aaabbbbbaa", "aaaabbbbaa"]
    labels = np.array([[letter == "b" for letter in text] for text in texts], int)
    paths = SampledPaths(len(texts), np.vstack([np.stack(runs(path), 1) for path in labels]), np.eye(2)[labels].mean(0))
    assert consensus.consensus_labels(paths, 4, [0]).tolist() == labels[3].tolist()


def decoder(*routines):
    """Trained on ten videos of each routine, in which every letter lasts ten steps. A dot is a pause."""
    videos = [
        Video(
            f"{text}{copy}",
            1,
            {"x": np.zeros((10 * len(text), 1))},
            [Segment(10 * place, 10 * place + 10, letter) for place, letter in enumerate(text)],
        )
        for text in routines
        for copy in range(10)
    ]
    data = Dataset(videos)
    card = ModelCard.of(data, choose_settings(data, "segment"))
    statistics = grammar_statistics(videos, card) | total_statistics(videos, card)
    statistics["bigrams"] = count_bigrams(videos, card)

    def decode(*parts, **changes):
        """A part is one letter, or the odds of several."""
        odds = np.array([[part.count(name) + 1e-3 for name in card.classes] for part in parts]).repeat(10, 0)
        changed_card = replace(card, settings=card.settings.changed(**changes))
        labels = smoothed_labels(odds / odds.sum(1, keepdims=True), np.zeros(len(odds)), 1, changed_card, statistics)
        return "".join(card.classes[label] for label in runs(labels)[2])

    return decode


def test_a_pause_does_not_forget_what_is_due():
    decode = decoder(".a.b.c.d")
    assert decode(*".a.", "bdd", *".c.", "bbd", tally=False) == ".a.b.c.d"


def test_the_tally_settles_doubt_but_does_not_hide_a_skipped_step():
    decode = decoder(*map("".join, itertools.permutations("abcd")))
    assert decode(*"abc", "aad", tally=False) == "abca"
    assert decode(*"abc", "aad") == "abcd"
    assert decode(*"abca") == "abca"
    assert decode(*"abc" * 3, "aad") == "abc" * 3 + "a"  # far longer than any video that was tallied


def test_an_action_may_last_far_longer_than_any_in_training():
    assert decoder(".a.b.c")(*".", *"a" * 30, *".b") == ".a.b"


def test_the_features_change_most_at_their_step():
    features = torch.randn(60, 8, generator=torch.Generator().manual_seed(0)) + 5 * (torch.arange(60) >= 23)[:, None]
    assert feature_changes(features).argmax() == 23
    assert feature_changes(torch.ones(60, 8)) == pytest.approx(0, abs=1e-6)


def test_a_long_video_gives_the_same_in_parts(monkeypatch):
    network = u_net.UNet(4, 3).eval()
    features = torch.randn(1500, 4)
    whole = network.probabilities(features)
    monkeypatch.setattr(u_net, "STEPS_AT_A_TIME", 512)
    assert torch.allclose(network.probabilities(features), whole, atol=1e-5)


def test_the_u_nets_alone_segment_noisier_people_after_a_round_trip(tmp_path, monkeypatch):
    train(cooking(), "segment", tmp_path / "model", **QUICK | {"learning_rate": 0.004})
    monkeypatch.setattr(model, "U_NET_SHARE", 1)
    figures = evaluate(load(tmp_path / "model").decoding(smoothing=False), cooking(2, seed=1, noise=0.6)).figures
    assert figures["accuracy"] > 80


@pytest.mark.parametrize("frames", [1, 2, 7])
def test_a_short_or_still_video_is_covered(frames):
    found = tiny_model("segment").segment(Video("v", FPS, {"features": np.zeros((frames, 12))}))
    assert (found[0].start_s, found[-1].end_s) == (0, frames / FPS) and found[0].label in CLASSES


def test_features_that_never_vary_can_be_trained_on():
    data = cooking()
    still = Dataset([replace(video, features={"features": np.ones((video.frames, 3))}) for video in data.videos])
    assert evaluate(tiny_model("segment", still), still).figures["accuracy"] > 0
