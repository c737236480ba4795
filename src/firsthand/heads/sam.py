"""SAM 2.1 as the teacher that turns a box and a point into a mask."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch.nn import functional as F

from firsthand.base.errors import ModelError
from firsthand.base.geometry import Box
from firsthand.base.hardware import choose_hardware
from firsthand.perception.backbone import PIXEL_MEAN, PIXEL_STD
from firsthand.perception.boxes import box_iou, mask_boxes
from firsthand.perception.models import WEIGHTS_FILE, hub_folder

MODEL = "facebook/sam2.1-hiera-tiny"
# Half of SAM's own side: a quarter of the work, and still finer than the masks that the heads learn.
SIDE = 512

PromptPoint = tuple[float, float]


class SamSegmenter:
    """Makes masks with SAM 2.1. It needs the `train` extra."""

    def __init__(self) -> None:
        try:
            from transformers import Sam2Config, Sam2Model
        except ImportError as error:
            raise ModelError('making masks needs the `train` extra: pip install "firsthand[train]"') from error
        folder = hub_folder(MODEL, ("config.json", WEIGHTS_FILE), "masks cannot be made without it")
        config = Sam2Config.from_pretrained(folder)
        config.prompt_encoder_config.image_size = SIDE
        config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
        self._hardware = choose_hardware()
        self._model = Sam2Model.from_pretrained(folder, config=config).to(self._hardware.device).eval()

    @torch.inference_mode()
    def masks(self, picture: Image.Image, boxes: Sequence[Box], points: Sequence[PromptPoint]) -> np.ndarray:
        """Return a boolean mask [prompt, height, width] for each box and point, which are in 0..1 of the picture.

        Of SAM's proposals, each is the one that best fills its box.
        """
        device = self._hardware.device
        pixels = (np.asarray(picture.resize((SIDE, SIDE))) / 255 - PIXEL_MEAN) / PIXEL_STD
        corners = torch.tensor(boxes, device=device)
        with self._hardware.autocast():
            output = self._model(
                pixel_values=torch.tensor(pixels, dtype=torch.float32, device=device).permute(2, 0, 1)[None],
                input_boxes=SIDE * corners[None],
                input_points=SIDE * torch.tensor(points, device=device)[None, :, None],
            )
        proposals = F.interpolate(output.pred_masks[0].float(), picture.size[::-1], mode="bilinear") > 0
        fit = box_iou(mask_boxes(proposals), corners[:, None]) + 0.3 * output.iou_scores[0].float()
        return proposals[torch.arange(len(boxes)), fit.argmax(1)].cpu().numpy()
