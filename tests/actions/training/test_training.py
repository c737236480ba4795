from dataclasses import replace

import numpy as np
import pytest
import torch
from action_samples import FPS, QUICK, TINY, cooking, tiny_model

from firsthand.actions import Dataset, Segment, Video, evaluate, train
from firsthand.actions.model_card import ModelCard
from firsthand.actions.training import checkpoint
from firsthand.actions.training.examples import WindowExamples
from firsthand.actions.training.recipes import choose_settings
from firsthand.base.errors import InputError, OutputError, SettingError

UNSEEN = cooking(2, seed=1)


@pytest.mark.parametrize(
    ("task", "changes", "measure", "least"),
    [
        ("next", {"input": "labels"}, "accuracy", 71),  # all but the first steps, which nothing tells
        ("next", {"input": "features"}, "accuracy", 71),
        ("next", {"input": "labels", "method": "paper"}, "accuracy", 71),
        ("dense", {"input": "labels"}, "mean", 55),
        ("dense", {"input": "labels", "method": "paper"}, "mean", 45),
        ("dense", {"input": "labels", "method": "paper", "decoder": "sampled"}, "mean", 45),
        ("segment", {}, "f1_50", 95),
        ("segment", {"method": "paper", "window_s": 2}, "accuracy", 75),
        ("recognise", {}, "accuracy", 95),
    ],
)
def test_each_task_is_learned(task, changes, measure, least):
    small = {"recent_s": 3, "spanning_snippets": 4} if "method" in changes else {}
    figures = evaluate(train(cooking(), task, **QUICK | small | changes), UNSEEN).figures
    assert figures[measure] >= least
    assert figures["videos_trained_on"] == 0


@pytest.mark.parametrize(("task", "stop_at"), [("next", 4), ("next", 9), ("next", 11), ("segment", 11)])
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch, task, stop_at):
    monkeypatch.setattr(checkpoint, "EVERY_S", 0)
    options = TINY | {"members": 2 if task == "next" else 1, "epochs": 3}
    calls = []

    def interrupt(*report):
        calls.append(report)
        if len(calls) == stop_at:
            raise KeyboardInterrupt

    train(cooking(), task, tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        train(cooking(), task, tmp_path / "resumed", progress=interrupt, **options)
    train(cooking(), task, tmp_path / "resumed", progress=interrupt, **options)
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()
    assert len(calls) <= 2 + 12 + 2  # two openings, twelve steps, and one epoch again
    assert sorted(file.name for file in tmp_path.iterdir()) == ["resumed", "whole"]


def test_the_seed_decides_and_the_callers_generator_is_left_alone():
    state = torch.get_rng_state()
    first, same, other = (tiny_model("next", seed=seed).next_action(UNSEEN.videos[0]) for seed in (1, 1, 2))
    assert first == same != other
    assert torch.equal(state, torch.get_rng_state())


def test_training_stops_when_held_out_people_stop_improving():
    reached = []
    noise = cooking(noise=1000)
    train(
        noise,
        "recognise",
        progress=lambda _, done, __: reached.append(done),
        **QUICK | {"epochs": 50, "epoch_steps": 10},
    )
    assert max(reached) < 25


@pytest.mark.parametrize("fusion", ["mean", "vote", "concatenate"])
def test_two_good_modalities_outweigh_a_useless_one(fusion):
    def three(data):
        videos = []
        for video in data.videos:
            rows = video.features["features"]
            videos.append(
                replace(video, features={"scene": rows, "hands": -rows[:, :9], "flat": np.ones((len(rows), 2))})
            )
        return replace(data, videos=videos)

    model = train(
        three(cooking()), "recognise", fusion=fusion, **QUICK | {"epochs": 1, "epoch_steps": 40, "coupling": "separate"}
    )
    assert evaluate(model, three(UNSEEN)).figures["accuracy"] >= 90
    with pytest.raises(InputError, match="has no 'scene' features"):
        model.recognise(UNSEEN.videos[0])


@pytest.mark.parametrize("task", ["next", "dense", "segment", "recognise"])
def test_one_partly_labelled_video_is_enough(task):
    parts = cooking().videos
    starts = np.cumsum([0] + [video.duration_s for video in parts])
    segments = [
        Segment(segment.start_s + start, segment.end_s + start, segment.label)
        for video, start in zip(parts[:8], starts, strict=False)
        for segment in video.segments[1:]
    ]
    video = Video("long", FPS, {"features": np.vstack([video.features["features"] for video in parts])}, segments)
    model = train(Dataset([video]), task, **QUICK | {"coupling": "separate"})
    figures = evaluate(model, Dataset([replace(video, segments=video.segments[1:]) for video in UNSEEN.videos])).figures
    assert "background" not in model.classes
    assert figures["mean" if task == "dense" else "accuracy"] > 30


def test_centring_removes_what_a_whole_long_video_shares():
    rows = np.vstack([video.features["features"] for video in cooking(seed=1).videos])
    model = train(cooking(), "segment", centring=True, **QUICK)
    found = model.segment(Video("v", FPS, {"features": rows}))
    assert len(found) > 20 and model.segment(Video("v", FPS, {"features": rows + np.arange(12)})) == found


def test_scales_follow_the_labels_unless_a_preset_or_a_change_gives_them():
    def slowed(video):
        return replace(
            video,
            fps=FPS / 10,
            segments=[Segment(10 * segment.start_s, 10 * segment.end_s, segment.label) for segment in video.segments],
        )

    data = cooking()
    slow = Dataset([slowed(video) for video in data.videos])
    assert choose_settings(slow, "next").recent_s == pytest.approx(
        10 * np.array(choose_settings(data, "next").recent_s)
    )
    assert choose_settings(slow, "next", "paper", "50salads").recent_s == (5, 10, 15)
    assert choose_settings(slow, "next", "paper", "50salads", recent_s="1,2").recent_s == (1, 2)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: tiny_model("guess"), SettingError, "task must be one of"),
        (lambda: tiny_model("next", depth=3), SettingError, "no setting 'depth'"),
        (lambda: tiny_model("next", width=1.5), SettingError, "whole number from 1"),
        (lambda: tiny_model("next", dropout="nan"), SettingError, "dropout must be"),
        (lambda: tiny_model("segment", input="labels"), SettingError, "its input is features"),
        (lambda: tiny_model("next", u_net=True), SettingError, "u_net is for the task segment"),
        (lambda: tiny_model("next", output="/no/such/folder/model"), OutputError, "folder does not exist"),
        (lambda: tiny_model("segment", Dataset([Video("v", 1, {}, [Segment(0, 1, "a")])])), InputError, "no features"),
        (lambda: tiny_model("next", Dataset([Video("v", 1, frames=9)])), InputError, "no video has a labelled"),
        (lambda: tiny_model("next").segment(UNSEEN.videos[0]), SettingError, "trained for the task next"),
        (lambda: tiny_model("next").next_action(UNSEEN.videos[0], 99), SettingError, "no time 99 s"),
        (lambda: tiny_model("next").decoding(width=3), SettingError, "cannot change after training"),
        (lambda: tiny_model("segment").segment(cooking(width=9).videos[0]), InputError, "9 numbers a frame, not 12"),
        (lambda: Video("v", 1, {"x": np.ones((5, 2))}, [Segment(8, 9, "a")]), InputError, "lasts 5 s"),
        (lambda: Video("v", 1, {"x": np.ones((5, 2)), "y": np.ones((4, 2))}), InputError, "'y' has the shape"),
        (
            lambda: Dataset([Video("v", 1, {}, [Segment(0, 1, "a")])], ["b"]),
            InputError,
            "'a' is not one of the classes",
        ),
    ],
)
def test_a_wrong_call_names_its_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_dense_training_cuts_do_not_give_away_what_is_left_of_an_action():
    data = cooking()
    examples = WindowExamples(data.videos, ModelCard.of(data, choose_settings(data, "dense", "paper")))
    windows, _ = examples.draw(np.arange(len(examples)), np.random.default_rng(0))
    middles = [{sum(video.span(segment)) // 2 for segment in video.segments} for video in data.videos]
    cuts = zip(windows.video, windows.end, strict=True)
    assert np.mean([cut in middles[video] for video, cut in cuts]) < 0.25
