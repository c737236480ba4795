"""Other CPUs, GPUs and releases of torch, simulated on this CPU."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import torch
from support import noise
from torch.nn import functional as F

import firsthand
from firsthand.base import hardware, onednn
from firsthand.indexing import workers
from firsthand.perception.backbone import Backbone
from firsthand.perception.photos import PhotoEncoder

MPS_FULL = RuntimeError("MPS backend out of memory (MPS allocated: 9.00 GiB, other allocations: 464.00 KiB)")
CHECKS = (onednn.floats_work, onednn.integers_work, onednn.largest_weight, onednn.has_fast_bfloat16)


@pytest.fixture
def pictures():
    return noise(3, (64, 48))


@pytest.fixture
def network():
    return firsthand.Detector(device="cpu").network


@pytest.fixture
def fresh_checks():
    for check in CHECKS:
        check.cache_clear()
    yield
    for check in CHECKS:
        check.cache_clear()


def replace_pixels(monkeypatch, change):
    """Pass each batch through `change` on its way into a backbone."""
    forward = Backbone.forward
    monkeypatch.setattr(Backbone, "forward", lambda backbone, pixels: forward(backbone, change(pixels)))


def test_on_a_cpu_neither_the_size_of_a_batch_nor_the_place_in_it_changes_a_view(network, pictures, monkeypatch):
    def shifted(pixels):
        places = torch.arange(len(pixels)).view(-1, 1, 1, 1)
        return pixels + 0.01 * (len(pixels) + places)

    replace_pixels(monkeypatch, shifted)
    assert torch.equal(network.perceive(pictures)[1].tokens, network.perceive([pictures[1]])[0].tokens)


def test_a_gpu_sees_batches_of_one_size(network, pictures, monkeypatch):
    network.batch_size = 2
    sizes = []
    replace_pixels(monkeypatch, lambda pixels: sizes.append(len(pixels)) or pixels + 0.01 * len(pixels))
    together = network.perceive(pictures)
    (alone,) = network.perceive(pictures[:1])
    assert sizes == [2, 2, 2]
    assert len(together) == 3
    assert torch.equal(together[0].tokens, alone.tokens)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), MPS_FULL], ids=["cuda", "mps"])
def test_the_batch_shrinks_when_a_gpu_runs_out_of_memory(network, pictures, monkeypatch, error):
    expected = network.perceive(pictures[:2])
    network.batch_size = 4
    sizes = []
    room = 1

    def short_of_memory(pixels):
        sizes.append(len(pixels))
        if len(pixels) > room:
            raise error
        return pixels

    replace_pixels(monkeypatch, short_of_memory)
    for view, reference in zip(network.perceive(pictures[:2]), expected, strict=True):
        assert torch.equal(view.tokens, reference.tokens)
    assert sizes == [4, 2, 1, 1]
    room = 0
    with pytest.raises(firsthand.ModelError, match="too little free memory"):
        network.perceive(pictures)


def test_another_error_is_not_taken_for_a_lack_of_memory(network, pictures, monkeypatch):
    replace_pixels(monkeypatch, lambda pixels: pixels[:, :2])
    with pytest.raises(RuntimeError, match="size"):
        network.perceive(pictures)


def test_mps_is_used_from_one_thread_whichever_threads_index_and_search(pictures, monkeypatch):
    monkeypatch.setattr(hardware.Hardware, "needs_one_thread", True)
    threads = []
    move = torch.nn.Module.to
    monkeypatch.setattr(torch.nn.Module, "to", lambda *given: threads.append(threading.get_ident()) or move(*given))
    replace_pixels(monkeypatch, lambda pixels: threads.append(threading.get_ident()) or pixels)
    detector = firsthand.Detector(device="cpu")
    with ThreadPoolExecutor(2) as pool:
        detected = pool.submit(lambda: list(detector.detect(pictures[:2])))
        embedded = pool.submit(lambda: PhotoEncoder().embed(pictures))
    assert (len(detected.result()), len(embedded.result())) == (2, 3)
    assert len(threads) == 6  # three models moved, and three passes
    assert len(set(threads)) == 1


def test_a_mac_whose_gpu_is_listed_and_cannot_allocate_uses_its_cpu(monkeypatch):
    def allocate(*_, **__):
        raise MPS_FULL

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(hardware, "_mps_works", hardware._mps_works.__wrapped__)
    monkeypatch.setattr(torch, "ones", allocate)
    assert hardware.choose_hardware().is_cpu


def test_windows_gets_no_more_workers_than_it_can_wait_for(monkeypatch):
    monkeypatch.setattr(workers, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(workers, "ProcessPoolExecutor", lambda count, *_, **__: count)
    assert workers.ProcessPool(128)._pool == 61


def gone(_):
    raise AttributeError("no such operator")


def refusing(_):
    raise RuntimeError("expected at most 12 arguments")


def wrong(result):
    return result.flip(-1)


@pytest.mark.parametrize("fault", [gone, refusing, wrong])
def test_faulty_private_operators_give_way_to_floats(scene, detector, fresh_checks, monkeypatch, fault):
    picture = scene.shot(5.0).picture
    (expected,) = detector.network.perceive([picture])
    for owner, name in [(onednn, "float_linear"), (onednn.ByteLinear, "to_floats")]:
        right = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, right=right, **named: fault(right(*given, **named)))
    (view,) = firsthand.Detector(device="cpu").network.perceive([picture])
    assert F.cosine_similarity(view.tokens, expected.tokens, dim=-1).mean() > 0.98


def test_a_torch_without_the_private_question_about_bfloat16_runs_in_float32(fresh_checks, monkeypatch):
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported", raising=False)
    assert hardware.choose_hardware("cpu").dtype == torch.float32


@pytest.mark.skipif(not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="not an x86 CPU")
def test_the_private_operators_pass_their_checks_with_this_torch():
    dtype = hardware.choose_hardware("cpu").dtype
    assert onednn.floats_work(dtype)
    assert onednn.integers_work(dtype)
