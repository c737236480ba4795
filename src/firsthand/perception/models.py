"""Finding pretrained models: in a folder that the user names, in the hub's cache, or on the hub."""

import os
from collections.abc import Sequence
from pathlib import Path

from firsthand.errors import ModelError

WEIGHTS_FILE = "model.safetensors"


def backbone_file(folder: Path | None = None) -> Path:
    return _weights("facebook/dinov2-small", folder, "FIRSTHAND_BACKBONE", "--backbone or ")


def large_backbone_file() -> Path:
    return _weights("facebook/dinov2-base", None, "FIRSTHAND_LARGE_BACKBONE", "")


def _weights(model: str, folder: Path | None, variable: str, option: str) -> Path:
    if named := folder or os.environ.get(variable):
        file = Path(named) / WEIGHTS_FILE
        if not file.is_file():
            raise ModelError(f"{named}: the model folder holds no {WEIGHTS_FILE}")
        return file
    advice = f"put {WEIGHTS_FILE} from https://huggingface.co/{model} in a folder and name it with {option}{variable}"
    return hub_file(model, WEIGHTS_FILE, advice)


def hub_folder(model: str, names: Sequence[str], advice: str) -> Path:
    """The cached folder of a model, with these files in it."""
    return [hub_file(model, name, advice) for name in names][-1].parent


def hub_file(model: str, name: str, advice: str) -> Path:
    """The hub is asked only when the file is not cached."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(model, name), str):
        return Path(cached)
    try:
        get_hf_file_metadata(hf_hub_url(model, name))  # fails at once, where a download retries for half a minute
        return Path(hf_hub_download(model, name))
    except Exception as error:  # the hub passes on whatever its HTTP client of the day raises
        raise ModelError(f"{model} is not cached and could not be downloaded; {advice}") from error
