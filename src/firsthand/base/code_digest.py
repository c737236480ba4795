"""A digest of firsthand's own files, for keying what is saved by the code and the weights that made it."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
SUFFIXES = (".py", ".safetensors", ".txt", ".json")


@cache
def code_digest(*subpackages: str) -> str:
    """Return a digest of the named subpackages, or with none of the whole package."""
    digest = hashlib.sha256()
    for folder in [PACKAGE / name for name in subpackages] or [PACKAGE]:
        if not folder.is_dir():
            raise ValueError(f"firsthand has no subpackage {folder.name!r}")
        for file in sorted(folder.rglob("*")):
            if file.suffix in SUFFIXES:
                digest.update(file.read_bytes())
    return digest.hexdigest()
