import pytest
import torch
from literal_attention import LiteralBlock, literal

from firsthand.actions import Settings
from firsthand.actions.aggregates.blocks import NonLocalBlock
from firsthand.actions.aggregates.encoder import AggregatesEncoder
from firsthand.actions.aggregates.low_rank_attention import attend
from firsthand.actions.aggregates.snippets import snippet_counts
from firsthand.actions.training.recipes import PRESETS


def outputs_and_gradients(network, *inputs):
    inputs = [one.clone().requires_grad_() for one in inputs]
    outputs = network.eval()(*inputs)
    outputs = torch.stack(outputs) if isinstance(outputs, tuple) else outputs
    outputs.square().mean().backward()
    return [outputs.detach(), *(one.grad for one in (*inputs, *network.parameters()))]


def assert_agree(ours, theirs, tolerance):
    for one, other in zip(ours, theirs, strict=True):
        assert (one - other).abs().max() <= tolerance * other.abs().max().clamp(min=1)


@pytest.mark.parametrize(("context", "snippets", "features"), [(5, 2, 1024), (2, 2, 1024), (20, 5, 48), (1, 3, 131)])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.float64, 1e-11)])
def test_a_block_agrees_with_the_literal_form(context, snippets, features, dtype, tolerance):
    torch.manual_seed(0)
    fast = NonLocalBlock(context, snippets, features, Settings()).to(dtype)
    torch.nn.init.normal_(fast.norm.weight, 1, 0.5)
    torch.nn.init.normal_(fast.norm.bias, 0, 0.5)
    inputs = [2 * torch.randn(2, count, features, dtype=dtype) + 1 for count in (context, snippets)]
    oracle = LiteralBlock(fast)
    assert_agree(outputs_and_gradients(fast, *inputs), outputs_and_gradients(oracle, *inputs), tolerance)
    with torch.no_grad():
        assert_agree([fast(*inputs)], [oracle(*inputs)], tolerance)


def test_the_whole_encoder_agrees_with_the_literal_form():
    torch.manual_seed(0)
    settings = Settings(**PRESETS["epic"], width=32, attention_width=32)
    fast, snippets = AggregatesEncoder(200, settings), torch.randn(3, sum(snippet_counts(settings)), 200)
    oracle = literal(fast)
    assert sum(isinstance(one, LiteralBlock) for one in oracle.modules()) == 24
    assert_agree(outputs_and_gradients(fast, snippets), outputs_and_gradients(oracle, snippets), 1e-5)


@pytest.mark.parametrize("size", [0, 1, 4, 30, 1000])
def test_attention_neither_overflows_nor_underflows(size):
    torch.manual_seed(size)
    queries, keys = size * torch.randn(2, 5, 300), torch.randn(2, 5, 300)
    expected = keys.double() @ (keys.double().mT @ queries.double()).softmax(1)
    assert (attend(queries, keys) - expected).abs().max() < 1e-5 * (1 + size)


def test_the_epic_encoder_has_the_size_of_the_released_one():
    with torch.device("meta"):
        encoder = AggregatesEncoder(1024, Settings(**PRESETS["epic"]))
    classifiers = 4 * 1024 * 3806
    assert (sum(one.numel() for one in encoder.parameters()) + classifiers) / 1e6 == pytest.approx(123, abs=1.5)
