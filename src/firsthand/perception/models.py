"""Finding pretrained models: in a folder that the user names, in the hub's cache, or on the hub."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from firsthand.base.errors import ModelError
from firsthand.base.progress import download_progress

WEIGHTS_FILE = "model.safetensors"
# The commit of each model that firsthand was trained and measured with. A model's main branch may move.
REVISIONS = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "facebook/dinov2-base": "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    "facebook/sam2.1-hiera-tiny": "de431c4043854a71d8101e17995dfe596bf101a5",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}
ANNOUNCED_BYTES = 10_000_000

_may_download = ContextVar("may_download", default=True)


def backbone_file(folder: Path | None = None) -> Path:
    """Return the weights file of DINOv2-small: in `folder`, in FIRSTHAND_BACKBONE, or from the hub."""
    return _find_weights("facebook/dinov2-small", folder, "FIRSTHAND_BACKBONE", "--backbone or ")


def large_backbone_file() -> Path:
    """Return the weights file of DINOv2-base: in FIRSTHAND_LARGE_BACKBONE, or from the hub."""
    return _find_weights("facebook/dinov2-base", None, "FIRSTHAND_LARGE_BACKBONE", "")


def _find_weights(model: str, folder: Path | None, variable: str, option: str) -> Path:
    """Return a model's weights file. `option` and `variable` are what an error tells the user to name a folder with."""
    named = folder or os.environ.get(variable)
    if named:
        file = Path(named) / WEIGHTS_FILE
        if not file.is_file():
            raise ModelError(f"{named}: the model folder holds no {WEIGHTS_FILE}")
        return file
    advice = f"put {WEIGHTS_FILE} from https://huggingface.co/{model} in a folder and name it with {option}{variable}"
    return hub_file(model, WEIGHTS_FILE, advice)


def hub_folder(model: str, names: Sequence[str], advice: str) -> Path:
    """Return the cached folder of a model, with these files in it. `advice` ends the error if one cannot be had."""
    files = [hub_file(model, name, advice) for name in names]
    return files[-1].parent


def hub_file(model: str, name: str, advice: str) -> Path:
    """Return a file of the model's pinned revision. The hub is asked only when it is not cached."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    revision = REVISIONS[model]
    cached = try_to_load_from_cache(model, name, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    if not _may_download.get():
        raise ModelError(f"{model} is not cached; {advice}")
    try:
        # This fails at once, where a download retries for half a minute.
        size = get_hf_file_metadata(hf_hub_url(model, name, revision=revision)).size or 0
        if size >= ANNOUNCED_BYTES:
            logging.getLogger("firsthand").warning("Downloading %s (%.0f MB). This happens once.", model, size / 1e6)
        return Path(hf_hub_download(model, name, revision=revision, tqdm_class=_progress_bar_class()))
    except Exception as error:  # the hub passes on whatever its HTTP client of the day raises
        raise ModelError(f"{model} is not cached and could not be downloaded; {advice}") from error


@contextmanager
def without_downloads() -> Iterator[None]:
    """Within the context, a model that is not on this computer raises ModelError."""
    token = _may_download.set(False)
    try:
        yield
    finally:
        _may_download.reset(token)


def _progress_bar_class() -> Any:
    """Return a tqdm class that reports to `download_progress` or, if nothing listens, None for the hub's own bar."""
    from huggingface_hub.utils import tqdm

    report = download_progress.get()

    class ReportingBar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if report:
                report(self.n, self.total or 0)

    return ReportingBar if report else None
