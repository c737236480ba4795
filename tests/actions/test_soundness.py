"""Damaged weights, diverged training, stale checkpoints and full GPUs end in a message, never in a wrong model."""

import math
import threading
from dataclasses import replace

import pytest
import safetensors.torch
import torch
from action_samples import cooking, tiny_model

from firsthand import ModelError
from firsthand.actions import evaluate, load
from firsthand.actions.aggregates.network import AggregatesNetwork
from firsthand.actions.training import checkpoint, trainer
from firsthand.base.hardware import Hardware


def spoil(path, prefix, value):
    with safetensors.safe_open(path, "pt") as file:
        metadata = file.metadata()
    tensors = safetensors.torch.load(path.read_bytes())
    for name, tensor in tensors.items():
        if name.startswith(prefix) and tensor.is_floating_point():
            tensor.fill_(value)
    path.write_bytes(safetensors.torch.save(tensors, metadata))


@pytest.mark.parametrize(("prefix", "value"), [("networks", math.nan), ("u_nets", math.inf), ("statistics", math.nan)])
def test_a_model_with_numbers_that_are_not_finite_is_refused(tmp_path, prefix, value):
    tiny_model("segment", output=tmp_path / "model")
    spoil(tmp_path / "model", prefix, value)
    with pytest.raises(ModelError, match="NaN or infinite"):
        load(tmp_path / "model")


@pytest.mark.parametrize("task", ["segment", "recognise", "next", "dense"])
def test_scores_that_overflow_are_no_prediction(tmp_path, task):
    tiny_model(task, output=tmp_path / "model")
    spoil(tmp_path / "model", "networks", 1e37)
    model = load(tmp_path / "model")
    with pytest.raises(ModelError, match="NaN or infinite scores"):
        evaluate(model, cooking(1))


def test_a_last_step_that_diverges_saves_nothing(tmp_path, monkeypatch):
    def spoil_u_net(network_trainer, step):
        if not isinstance(network_trainer._network, AggregatesNetwork) and step == 1:
            next(network_trainer._network.parameters()).data.fill_(math.nan)

    monkeypatch.setattr(trainer.NetworkTrainer, "_update_average", spoil_u_net)
    with pytest.raises(ModelError, match="diverged"):
        tiny_model("segment", output=tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_a_checkpoint_is_not_resumed_on_the_same_frames_in_another_order(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "EVERY_S", 0)
    data = cooking()
    videos = [replace(video, features={"features": video.features["features"][::-1]}) for video in data.videos]
    backwards = replace(data, videos=videos)

    def interrupt(_, done, __):
        if done > 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tiny_model("next", data, output=tmp_path / "resumed", epochs=2, progress=interrupt)
    for name in ("resumed", "fresh"):
        tiny_model("next", backwards, output=tmp_path / name, epochs=2)
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "fresh").read_bytes()


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory (MPS allocated")])
def test_a_full_gpu_gets_one_line(monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(trainer.NetworkTrainer, "epoch", fail)
    with pytest.raises(ModelError, match="out of memory"):
        tiny_model("next")


def test_a_device_that_needs_one_thread_gets_one(monkeypatch):
    monkeypatch.setattr(Hardware, "needs_one_thread", True)
    threads = set()
    hook = torch.nn.modules.module.register_module_forward_hook(lambda *_: threads.add(threading.current_thread()))
    with hook:
        evaluate(tiny_model("segment"), cooking(1))
    assert len(threads) == 1
    assert threading.current_thread() not in threads
