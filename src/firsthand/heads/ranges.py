"""Measuring the ranges that the backbone needs in order to run in integers."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from firsthand.heads.output import checked_saver
from firsthand.importers.coco import read_coco
from firsthand.perception.backbone import Backbone, load_backbone
from firsthand.perception.heads import ADAPTED_LAYERS
from firsthand.perception.integer import Ranges
from firsthand.perception.models import backbone_file
from firsthand.perception.network import patch_grid, pixels_of
from firsthand.perception.weights import load_heads, trained_file, weights_bytes, weights_id
from firsthand.video.images import read_image

FRAMES = 256
# The quantile of the frames' extremes that is covered. Clipping the rarest makes the steps finer for all the rest.
KEPT = 0.95


def fit_ranges(
    labels: Sequence[Path], output: Path, progress: Callable[[str, float, float], None], *, overwrite: bool = False
) -> None:
    """Measure the ranges of the shipped heads on a sample of the frames in COCO `labels`, and save them."""
    frames = [frame for path in labels for frame in read_coco(path)]
    save = checked_saver(output, overwrite, labels, frames, [backbone_file(), trained_file("heads")])

    backbone = load_backbone(backbone_file())
    made_for = weights_id(trained_file("heads"), backbone)
    load_heads(trained_file("heads"), backbone).heads.adapt(backbone)
    files = [frame.path for frame in frames]
    chosen = random.Random(0).sample(files, min(FRAMES, len(files)))
    ranges = measure_ranges(backbone, chosen, partial(progress, "ranges"))
    save(weights_bytes(ranges, made_for))


@torch.no_grad()
def measure_ranges(backbone: Backbone, files: Sequence[Path], progress: Callable[[int, int], None]) -> Ranges:
    """Run a backbone on picture files, and return the ranges of its layers' inputs. It keeps the measuring hooks."""
    # For each layer and picture, [3, inputs]: the mean, lowest and highest value of each channel.
    statistics: defaultdict[nn.Module, list[Tensor]] = defaultdict(list)

    def record(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        tokens = inputs[0][0]
        statistics[layer].append(torch.stack([tokens.mean(0), *tokens.aminmax(dim=0)]))

    layers = [[block.get_submodule(name) for name in ADAPTED_LAYERS] for block in backbone.blocks]
    for block_layers in layers:
        for layer in block_layers:
            layer.register_forward_pre_hook(record)
    for done, file in enumerate(files, start=1):
        picture = read_image(file)
        backbone(pixels_of([picture], *patch_grid(picture.width / picture.height)))
        progress(done, len(files))

    ranges = Ranges(backbone)
    for index, (*narrow, reduce) in enumerate(layers):
        for position, layer in enumerate(narrow):
            means, lows, highs = torch.stack(statistics[layer]).unbind(1)
            mean = means.mean(0)
            ranges.means[index, position] = mean
            ranges.reaches[index, position] = torch.maximum(highs - mean, mean - lows).quantile(KEPT, dim=0)
        means, _, highs = torch.stack(statistics[reduce]).unbind(1)
        ranges.hidden_means[index] = means.mean(0)
        ranges.hidden_tops[index] = highs.amax(1).quantile(KEPT)
    return ranges
