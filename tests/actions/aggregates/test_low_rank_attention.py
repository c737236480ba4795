import pytest
import torch
from plain_attention import with_plain_attention

from firsthand.actions import Settings
from firsthand.actions.aggregates.encoder import AggregatesEncoder
from firsthand.actions.aggregates.low_rank_attention import LowRankNonLocalBlock
from firsthand.actions.aggregates.non_local_block import NonLocalBlock
from firsthand.actions.aggregates.snippets import snippet_counts
from firsthand.actions.aggregates.tiled_attention import attend
from firsthand.actions.training.recipes import PRESETS


def outputs_and_gradients(network, *inputs):
    inputs = [tensor.clone().requires_grad_() for tensor in inputs]
    outputs = network.eval()(*inputs)
    outputs = torch.stack(outputs) if isinstance(outputs, tuple) else outputs
    outputs.square().mean().backward()
    return [outputs.detach(), *(tensor.grad for tensor in (*inputs, *network.parameters()))]


def assert_agree(ours, theirs, tolerance):
    for tensor, other in zip(ours, theirs, strict=True):
        assert (tensor - other).abs().max() <= tolerance * other.abs().max().clamp(min=1)


@pytest.mark.parametrize(("context", "snippets", "features"), [(5, 2, 1024), (2, 2, 1024), (20, 5, 48), (1, 3, 131)])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.float64, 1e-11)])
def test_a_block_agrees_with_the_plain_form(context, snippets, features, dtype, tolerance):
    torch.manual_seed(0)
    fast = LowRankNonLocalBlock(context, snippets, features, Settings()).to(dtype)
    torch.nn.init.normal_(fast.norm.weight, 1, 0.5)
    torch.nn.init.normal_(fast.norm.bias, 0, 0.5)
    inputs = [2 * torch.randn(2, count, features, dtype=dtype) + 1 for count in (context, snippets)]
    plain = with_plain_attention(fast)
    assert_agree(outputs_and_gradients(fast, *inputs), outputs_and_gradients(plain, *inputs), tolerance)
    with torch.no_grad():
        assert_agree([fast(*inputs)], [plain(*inputs)], tolerance)


def test_a_bias_on_the_keys_would_change_nothing():
    """The released block has one, and ours has none."""
    torch.manual_seed(0)
    block = NonLocalBlock(5, 2, 48, Settings()).double().eval()
    context = torch.randn(2, 5, 48, dtype=torch.float64)
    snippets = torch.randn(2, 2, 48, dtype=torch.float64)
    without_bias = block(context, snippets)
    block.key.bias = torch.nn.Parameter(torch.linspace(-0.5, 0.5, block.key.out_features, dtype=torch.float64))
    assert_agree([block(context, snippets)], [without_bias], 1e-11)


def test_the_whole_encoder_agrees_with_the_plain_form():
    torch.manual_seed(0)
    settings = Settings(**PRESETS["epic"], width=32, attention_width=32)
    fast = AggregatesEncoder(200, settings)
    snippets = torch.randn(3, sum(snippet_counts(settings)), 200)
    plain = with_plain_attention(fast)
    assert sum(type(module) is NonLocalBlock for module in plain.modules()) == 24
    assert_agree(outputs_and_gradients(fast, snippets), outputs_and_gradients(plain, snippets), 1e-5)


@pytest.mark.parametrize("size", [0, 1, 4, 30, 1000])
def test_attention_neither_overflows_nor_underflows(size):
    torch.manual_seed(size)
    queries = size * torch.randn(2, 5, 300)
    keys = torch.randn(2, 5, 300)
    expected = keys.double() @ (keys.double().mT @ queries.double()).softmax(1)
    assert (attend(queries, keys) - expected).abs().max() < 1e-5 * (1 + size)


def test_the_epic_encoder_has_the_size_of_the_released_one():
    with torch.device("meta"):
        encoder = AggregatesEncoder(1024, Settings(**PRESETS["epic"]))
    classifiers = 4 * 1024 * 3806
    assert (sum(tensor.numel() for tensor in encoder.parameters()) + classifiers) / 1e6 == pytest.approx(123, abs=1.5)
