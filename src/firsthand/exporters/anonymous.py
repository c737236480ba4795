"""Recordings without what could tell who or when: paths, file names, fingerprints and clock times."""

from dataclasses import replace

from firsthand.base.records import Recording

MEMORY_NAME = "anonymous"


def anonymised(recording: Recording) -> Recording:
    """Return the recording with files that are called "recording-3", "recording-3-part-2" and so on, and no date."""
    parts = []
    for number, part in enumerate(recording.parts, start=1):
        name = f"recording-{recording.id}" + (f"-part-{number}" if number > 1 else "")
        parts.append(replace(part, path=name, fingerprint="", started_at=None))
    return replace(recording, files=tuple(part.path for part in parts), parts=tuple(parts))
