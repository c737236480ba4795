"""Writing labelled frames in COCO's format, as `importers.coco` reads them."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from firsthand.base.geometry import in_pixels
from firsthand.base.outputs import save_file
from firsthand.importers.coco import LABELS_FILE, LabelledFrame, Region

HAND_CATEGORY = 1
OBJECT_CATEGORY = 2


def write_coco(frames: Iterable[LabelledFrame], folder: Path, *, overwrite: bool = False) -> None:
    """Write `labels.json` for frames whose images already lie in `folder`."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []

    def annotate(region: Region, size: tuple[int, int], category: int, attributes: dict[str, Any]) -> int:
        """Add an annotation to the latest image, and return its id."""
        x0, y0, x1, y1 = in_pixels(region.box, size)
        annotations.append(
            {
                "id": len(annotations) + 1,
                "image_id": len(images),
                "category_id": category,
                "bbox": [round(value, 1) for value in (x0, y0, x1 - x0, y1 - y0)],
                "segmentation": region.segmentation or [],
                "attributes": attributes,
            }
        )
        return len(annotations)

    for frame in frames:
        width, height = frame.size
        image = {"file_name": frame.path.name, "width": width, "height": height, "group": frame.group}
        images.append({"id": len(images) + 1, **image})
        for hand in frame.hands:
            attributes: dict[str, Any] = {"side": hand.side}
            if hand.held is not None:
                attributes["contact"] = bool(hand.held)
                attributes["holds"] = []
                for region in hand.held:
                    attributes["holds"].append(annotate(region, frame.size, OBJECT_CATEGORY, {"name": region.name}))
            annotate(hand.region, frame.size, HAND_CATEGORY, attributes)

    categories = [{"id": HAND_CATEGORY, "name": "hand"}, {"id": OBJECT_CATEGORY, "name": "object"}]
    document = {"categories": categories, "images": images, "annotations": annotations}
    save_file(folder / LABELS_FILE, json.dumps(document, separators=(",", ":")).encode(), overwrite=overwrite)
