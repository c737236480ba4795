"""The paper's network at EPIC's settings, beside the same weights with the plain D x D attention.

python benchmarks/actions_speed.py [THREADS]
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import torch

from firsthand.actions import Dataset, Segment, Video
from firsthand.actions.aggregates.network import AggregatesNetwork
from firsthand.actions.aggregates.snippet_pooler import SnippetBatch
from firsthand.actions.aggregates.snippets import snippet_counts
from firsthand.actions.model_card import ModelCard
from firsthand.actions.training.recipes import choose_settings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "actions"))
from plain_attention import with_plain_attention

FEATURES = 1024
BATCH = 10
VERBS = 97
NOUNS = 300
ACTIONS = 3806
REPEATS = 3


def epic_card() -> ModelCard:
    actions = {str(number): (number % VERBS, number % NOUNS) for number in range(ACTIONS)}
    data = Dataset([Video("v", 30, {"rgb": np.zeros((30, FEATURES))}, [Segment(0, 1, "0")])], list(actions), actions)
    return ModelCard.of(data, choose_settings(data, "next", "paper", "epic"))


def print_agreement(networks: list[AggregatesNetwork], batch: SnippetBatch, targets: dict[str, torch.Tensor]) -> None:
    """Print how far the logits and the gradients of two networks differ."""
    tensors = []
    for network in networks:
        aggregates = network.eval()(batch)
        network.classification_loss(aggregates, targets).backward()
        gradients = [parameter.grad for parameter in network.parameters()]
        tensors.append([aggregates.logits["action"].detach(), *gradients])
    differences = [(first - second).abs().max().item() for first, second in zip(*tensors, strict=True)]
    print(f"largest difference: {differences[0]:.1e} in the logits, {max(differences[1:]):.1e} in the gradients")


def timings(
    network: AggregatesNetwork, batch: SnippetBatch, targets: dict[str, torch.Tensor], repeats: int
) -> np.ndarray:
    """Return [2, 2]: the best wall and CPU seconds, of inference and of a training step with Adam's update."""
    optimiser = torch.optim.Adam(network.parameters(), 1e-4, fused=True)

    @torch.no_grad()
    def infer() -> None:
        network.eval().predict(batch, {})

    def step() -> None:
        optimiser.zero_grad()
        network.train().loss(batch, targets).backward()
        optimiser.step()

    best = np.full((2, 2), np.inf)
    for row, job in [(0, infer)] * repeats + [(1, step)] * repeats:
        began = np.array([time.perf_counter(), time.process_time()])
        job()
        best[row] = np.minimum(best[row], np.array([time.perf_counter(), time.process_time()]) - began)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("threads", type=int, nargs="?", default=torch.get_num_threads())
    torch.set_num_threads(parser.parse_args().threads)
    torch.manual_seed(0)
    card = epic_card()
    fast = AggregatesNetwork(card, ["rgb"])
    slow = with_plain_attention(fast)
    batch = SnippetBatch(torch.randn(BATCH, sum(snippet_counts(card.settings)), FEATURES))
    targets = {name: torch.randint(VERBS, (BATCH,)) for name in ("action", "verb", "noun")}
    weight_count = sum(parameter.numel() for parameter in fast.parameters())
    print(f"{weight_count / 1e6:.0f} M weights, {torch.get_num_threads()} threads")
    print_agreement([fast, slow], batch, targets)
    fast_timings = timings(fast, batch, targets, REPEATS)
    slow_timings = timings(slow, batch, targets, REPEATS)
    for row, job in enumerate(("inference", "training step")):
        for column, clock in enumerate(("wall", "CPU")):
            fast_s = fast_timings[row, column]
            slow_s = slow_timings[row, column]
            print(f"{job}, {clock} time: {fast_s:.3f} s against {slow_s:.2f} s, {slow_s / fast_s:.1f} times as fast")


if __name__ == "__main__":
    main()
