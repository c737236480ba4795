"""Our forward pass of DINOv2."""

import torch

from firsthand.perception.backbone import PIXEL_MEAN, PIXEL_STD, load_backbone
from firsthand.perception.models import WEIGHTS_FILE, backbone_file, hub_folder


@torch.inference_mode()
def test_the_lean_backbone_equals_the_published_one():
    from transformers import AutoModel

    pixels = torch.rand(2, 3, 70, 112, generator=torch.Generator().manual_seed(0))
    mean, std = (torch.tensor(values).view(3, 1, 1) for values in (PIXEL_MEAN, PIXEL_STD))
    folder = hub_folder("facebook/dinov2-small", ["config.json", WEIGHTS_FILE], "connect to the network")
    published = AutoModel.from_pretrained(folder)((pixels - mean) / std).last_hidden_state
    torch.testing.assert_close(load_backbone(backbone_file())(pixels)[-1], published, atol=2e-3, rtol=0)
