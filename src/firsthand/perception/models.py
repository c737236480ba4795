"""Finding pretrained models: in a folder that the user names, in the hub's cache, or on the hub."""

import os
from pathlib import Path

from firsthand.errors import ModelError

BACKBONE = "facebook/dinov2-small"
BACKBONE_VARIABLE = "FIRSTHAND_BACKBONE"
WEIGHTS_FILE = "model.safetensors"


def backbone_file(folder: Path | None = None) -> Path:
    """The backbone's weights. The hub is asked only when no folder is named and nothing is cached."""
    named = folder or os.environ.get(BACKBONE_VARIABLE)
    if named:
        file = Path(named) / WEIGHTS_FILE
        if not file.is_file():
            raise ModelError(f"{named}: the model folder holds no {WEIGHTS_FILE}")
        return file
    return hub_file(
        BACKBONE,
        WEIGHTS_FILE,
        f"put {WEIGHTS_FILE} from https://huggingface.co/{BACKBONE} in a folder, "
        f"and name the folder with --backbone or {BACKBONE_VARIABLE}",
    )


def hub_file(model: str, name: str, advice: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(model, name), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(model, name))
    except Exception as error:  # the hub passes on whatever its HTTP client of the day raises
        raise ModelError(f"{model} is not cached and could not be downloaded; {advice}") from error
