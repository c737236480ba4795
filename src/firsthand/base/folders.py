"""Telling a folder that someone made for their files from one that holds a whole disk or a whole account."""

from contextlib import suppress
from pathlib import Path, PurePath

# Top folders that hold accounts or disks, and how many levels are still of that kind, as in /media/USER.
BROAD_LEVELS = {"home": 2, "users": 2, "media": 2, "root": 1, "mnt": 1, "volumes": 1}


def is_broad(folder: PurePath) -> bool:
    """Return whether an absolute folder is the top of a drive, a home folder, or holds homes or disks."""
    names = folder.parts[1:]
    if not names or len(names) <= BROAD_LEVELS.get(names[0].casefold(), 0):
        return True
    with suppress(RuntimeError):  # an account may have no home
        return Path.home().is_relative_to(folder)
    return False
