"""Finding a source's files among those of a memory, so that no footage is counted twice or passed over."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from firsthand.base.errors import InputError
from firsthand.base.records import RecordedFile, Recording
from firsthand.indexing.outcome import name_of_files
from firsthand.indexing.versions import version_of
from firsthand.store.writer import Writer
from firsthand.video.decoding.file import DURATION_TOLERANCE_S
from firsthand.video.decoding.opening import open_seekable
from firsthand.video.decoding.seeking import SeekableFolder
from firsthand.video.fingerprints import content_of, is_plain
from firsthand.video.frame import TIME_TOLERANCE_S, RecordingPart
from firsthand.video.source import Source


@dataclass(frozen=True)
class KnownFile:
    """Where a part of a source lies in the memory."""

    recording: Recording
    stored: RecordedFile
    has_changed: bool = False  # it has grown, or was mended
    is_shorter_copy: bool = False


@dataclass(frozen=True)
class FootageMatch:
    """The recording that a source belongs to."""

    recording: Recording
    files: list[KnownFile | None]  # for each part of the source
    is_interrupted: bool = False
    new_from_s: float | None = None  # where the source begins to hold footage that the memory lacks
    moves_from_s: float | None = None  # where the first indexed file lies that the new footage pushes back

    @property
    def needs_reading(self) -> bool:
        return self.is_interrupted or self.new_from_s is not None


class KnownFootage:
    """The files of a memory's recordings, by content and by name."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._recordings: dict[int, Recording] = {}
        self._by_content: dict[str, int] = {}
        self._by_name: dict[str, set[int]] = defaultdict(set)
        for recording in writer.recordings():
            self._register(recording)

    def refresh(self, recording: int) -> None:
        """Read a recording again, after its files were stored."""
        self._register(self._writer.recordings(only=recording)[0])

    def as_indexed(self, source: Source) -> list[Source]:
        """Return the source, divided and read as it was when the memory took it in.

        The chapters of a camera may have been indexed as recordings of their own, and then stay so.
        """
        groups: list[list[Path]] = [[]]
        plain = []
        fps = source.fps
        owner = None
        for part, fingerprint, known in zip(source.parts, source.fingerprints, self._find_all(source), strict=True):
            if known and source.are_chapters and owner not in (None, known.recording.id):
                groups.append([])
            groups[-1].append(part.path)
            if known:
                owner = known.recording.id
            if known and is_plain(known.stored.fingerprint) and not is_plain(fingerprint):
                plain.append(part.path)
                fps = fps or known.stored.fps
        if len(groups) == 1 and not plain:
            return [source]

        sources = [Source(paths, fps, source.orientation, source.are_chapters, plain) for paths in groups]
        sources[-1].other_faults += source.other_faults
        return sources

    def match(self, source: Source) -> FootageMatch | None:
        """Return the recording that holds some of the source, or None. Raise InputError if the two do not fit."""
        _check_no_repeats(source)
        files = self._find_all(source)
        known = [(part, file) for part, file in zip(source.parts, files, strict=True) if file]
        if not known:
            return None

        first_part, first_file = known[0]
        recording = first_file.recording
        progress = self._writer.recording_with(first_file.stored.fingerprint)
        is_interrupted = progress is not None and not progress.finished
        advice = "" if recording.complete else "; finish that with the inputs that began it"
        taken = f"{first_part.path}: already part of recording {recording.id}"
        if any(file.recording.id != recording.id for _, file in known):
            raise InputError(f"{taken}, and other files given with it are part of another{advice}")
        positions = [recording.parts.index(file.stored) for _, file in known]
        if positions != sorted(set(positions)):
            raise InputError(
                f"{name_of_files(source.files)}: in recording {recording.id} these files have another order"
            )

        has_new_files = len(known) < len(files)
        if has_new_files and not source.are_chapters:  # only a camera's chapters are added to a recording
            raise InputError(f"{taken}, so it cannot be joined to other files{advice}")
        lacks_footage = len(known) < len(recording.parts) or any(file.is_shorter_copy for _, file in known)
        if lacks_footage:
            if is_interrupted or has_new_files or any(file.has_changed for _, file in known):
                raise InputError(f"{taken}, which has more footage than was given now{advice}")
            return FootageMatch(recording, files)
        new_from_s, moves_from_s = self._new_footage(source, files)
        return FootageMatch(recording, files, is_interrupted, new_from_s, moves_from_s)

    def _new_footage(self, source: Source, files: list[KnownFile | None]) -> tuple[float | None, float | None]:
        """Return a FootageMatch's `new_from_s` and `moves_from_s`, for a source that has all the recording's files."""
        new_s = []
        moved_s = []
        has_grown = False
        end_s = 0.0
        for part, file in zip(source.parts, files, strict=True):
            if file is None:
                new_s.append(end_s)
                has_grown = True
                continue
            if has_grown:
                moved_s.append(file.stored.offset_s)
            end_s = file.stored.offset_s + file.stored.duration_s
            unread_s = file.stored.offset_s if file.has_changed else self._unread_from_s(file, part)
            if unread_s is not None:
                new_s.append(unread_s)
                has_grown = has_grown or abs(part.duration_s - file.stored.duration_s) > DURATION_TOLERANCE_S
        return min(new_s, default=None), min(moved_s, default=None)

    def _unread_from_s(self, file: KnownFile, part: RecordingPart) -> float | None:
        """Return where reading stopped in a file that is whole, as it does when a card is pulled."""
        recording = file.recording
        stored = file.stored
        end_s = stored.offset_s + stored.duration_s
        if recording.complete or end_s > recording.duration_s + TIME_TOLERANCE_S:  # or indexing has yet to get there
            return None

        longest_step_s = 2 / self._writer.meta("sample_hz")
        tail_s = max(stored.offset_s, end_s - longest_step_s - DURATION_TOLERANCE_S)
        if not list(self._writer.observations(recording.id, tail_s - TIME_TOLERANCE_S, end_s - TIME_TOLERANCE_S)):
            return stored.offset_s
        return end_s if _whole_length_s(part, stored) > stored.duration_s + DURATION_TOLERANCE_S else None

    def _register(self, recording: Recording) -> None:
        self._recordings[recording.id] = recording
        for stored in recording.parts:
            if ":" not in stored.fingerprint:  # a live recording is no file's
                self._by_content[content_of(stored.fingerprint)] = recording.id
                self._by_name[_base_name(Path(stored.path))].add(recording.id)

    def _find_all(self, source: Source) -> list[KnownFile | None]:
        """Return where each part of the source lies in the memory, or None for a part that is new."""
        contents = [content_of(fingerprint) for fingerprint in source.fingerprints]
        return [
            self._find_by_content(content) or self._find_other_version(part, contents)
            for part, content in zip(source.parts, contents, strict=True)
        ]

    def _find_by_content(self, content: str) -> KnownFile | None:
        if content not in self._by_content:
            return None
        recording = self._recordings[self._by_content[content]]
        same = [stored for stored in recording.parts if content_of(stored.fingerprint) == content]
        return KnownFile(recording, same[0]) if same else None

    def _find_other_version(self, part: RecordingPart, contents: list[str]) -> KnownFile | None:
        """Find a longer or shorter version of the part: at its path, or under its name if not read whole."""
        path = part.path.resolve()
        for recording_id in sorted(self._by_name[_base_name(path)], reverse=True):
            recording = self._recordings[recording_id]
            for stored in recording.parts:
                is_namesake = not recording.complete and Path(stored.path).name.startswith(path.name)
                if content_of(stored.fingerprint) in contents or not (stored.path == str(path) or is_namesake):
                    continue
                version = version_of(self._writer, recording, stored, part)
                if version:
                    is_shorter = version == "shorter"
                    return KnownFile(recording, stored, has_changed=not is_shorter, is_shorter_copy=is_shorter)
        return None


def _check_no_repeats(source: Source) -> None:
    seen = set()
    for part, fingerprint in zip(source.parts, source.fingerprints, strict=True):
        if content_of(fingerprint) in seen:
            raise InputError(f"{part.path}: the same video is given twice to be joined")
        seen.add(content_of(fingerprint))


def _base_name(path: Path) -> str:
    """Return the name without any suffix, since a download may bear one more until it is whole."""
    return path.name.partition(".")[0]


def _whole_length_s(part: RecordingPart, stored: RecordedFile) -> float:
    """Return the length of a file that can be read to its end, or else 0."""
    footage = open_seekable(part.path, stored.fps, part.duration_s, plain=is_plain(stored.fingerprint))
    if isinstance(footage, SeekableFolder):
        return footage.duration_s
    return footage.measured_s() or 0.0
