"""Which weights are read, and which are refused."""

import math
import shutil
from unittest.mock import Mock

import huggingface_hub
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from support import noise

import firsthand
from firsthand.perception import weights
from firsthand.perception.features import Projection
from firsthand.perception.models import REVISIONS, WEIGHTS_FILE, backbone_file
from firsthand.perception.photos import PhotoEncoder

BACKBONE = "facebook/dinov2-small"


def spoil(source, target, value):
    """Copy a weights file with one number replaced."""
    with safe_open(source, "pt") as file:
        metadata = file.metadata()
    state = {name: values.clone() for name, values in load_file(source).items()}
    state[max(state)].view(-1)[-1] = value
    save_file(state, target, metadata)


@pytest.mark.parametrize("value", [math.nan, -math.inf])
@pytest.mark.parametrize("kind", ["heads", "ranges", "looks"])
def test_trained_weights_that_are_not_finite_are_refused(tmp_path, monkeypatch, kind, value):
    heads = weights.trained_file("heads")
    shutil.copy(heads, tmp_path)
    spoil(heads.with_stem(kind), tmp_path / f"{kind}.safetensors", value)
    monkeypatch.setenv("FIRSTHAND_WEIGHTS", str(tmp_path))
    with pytest.raises(firsthand.ModelError, match=rf"{kind}\.safetensors: the weights are damaged: \S+ holds NaN"):
        PhotoEncoder() if kind == "looks" else firsthand.Detector()


def test_a_backbone_with_a_nan_is_refused(tmp_path):
    spoil(backbone_file(), tmp_path / WEIGHTS_FILE, math.nan)
    with pytest.raises(firsthand.ModelError, match="holds NaN"):
        firsthand.Detector(backbone=tmp_path)


@pytest.mark.parametrize("value", [math.nan, 1e6])  # the second overflows the file's float16
def test_diverged_weights_are_not_saved(value):
    projection = Projection(4, 2)
    projection.centre = torch.full((4,), value)
    with pytest.raises(firsthand.ModelError, match="diverged"):
        weights.weights_bytes(projection)


def test_with_a_folder_of_own_weights_no_shipped_file_is_read(tmp_path, monkeypatch):
    shipped_looks = weights.trained_file("looks")
    shutil.copy(weights.trained_file("heads"), tmp_path)
    monkeypatch.setenv("FIRSTHAND_WEIGHTS", str(tmp_path))
    folders = set()
    monkeypatch.setattr(weights, "safe_open", lambda path, kind: folders.add(path.parent) or safe_open(path, kind))
    pictures = noise(1, (64, 48))
    assert len(list(firsthand.Detector().detect(pictures))) == 1
    with pytest.raises(firsthand.ModelError, match="make it with `firsthand heads looks`"):
        PhotoEncoder()
    shutil.copy(shipped_looks, tmp_path)
    assert len(PhotoEncoder().embed(pictures)) == 1
    assert folders == {tmp_path}


def cache_main_branch(cache, commit):
    """Lay out the hub's cache as a download of the main branch leaves it, and return the weights' path."""
    model = cache / "models--facebook--dinov2-small"
    file = model / "snapshots" / commit / WEIGHTS_FILE
    file.parent.mkdir(parents=True)
    file.touch()
    (model / "refs").mkdir()
    (model / "refs/main").write_text(commit, encoding="utf-8")
    return file


@pytest.fixture
def hub_requests(tmp_path, monkeypatch):
    """An empty cache in `tmp_path`, and a hub that notes what it is asked for."""
    requests = []
    monkeypatch.delenv("FIRSTHAND_BACKBONE", raising=False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda url: requests.append(url) or Mock(size=1))
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda *_, revision, **__: requests.append(revision) or "new"
    )
    return requests


def test_a_cached_main_branch_at_the_pinned_commit_needs_no_network(tmp_path, hub_requests):
    cached = cache_main_branch(tmp_path, REVISIONS[BACKBONE])
    assert backbone_file() == cached
    assert not hub_requests


def test_a_main_branch_that_has_moved_is_not_used(tmp_path, hub_requests):
    cached = cache_main_branch(tmp_path, "0" * 40)
    assert backbone_file() != cached
    assert [REVISIONS[BACKBONE] in request for request in hub_requests] == [True, True]
