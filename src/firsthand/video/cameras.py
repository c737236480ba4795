"""How head cameras and eye trackers name their files.

To add a camera, add a row to CAMERAS, and its file names to tests/video/discovery/test_camera_folders.py.
If its videos have a suffix of their own, add that to CAMERA_SUFFIXES.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class ExtraVideo:
    """A video that a camera saves beside a recording, and that is no recording itself."""

    pattern: str
    what: str
    stands_alone: bool = False  # whether it is a recording after all when the scene video is not there


@dataclass(frozen=True)
class Camera:
    """One way of naming files.

    A pattern matches the end of a path, in any letter case. Its group `part` is the file's number in the recording,
    and is 0 if it is left out. Files whose other groups agree belong to one recording, if they lie in one folder.
    """

    scene: str
    first_part: int | None = None  # None where a recording may begin at any number
    first_name: str | None = None  # of part 0, if its name has no number
    extras: tuple[ExtraVideo, ...] = ()
    times: str | None = None  # what follows a video's stem in the name of the file with its frames' true times
    start_format: str | None = None  # of the group `start`, where only the time tells that a file goes on from the last


PROXY = "a small copy of a video"
EYES = "a video of the eyes"
OTHER_LENS = "the second lens of a recording"
PLAYER_COPY = "a copy that the eye tracker's player made"

CAMERAS = (
    # GoPro HERO6 and later, and MAX. GX020017 is chapter 2 of video 17.
    Camera(r"G(?P<codec>[HXS])(?P<part>\d\d)(?P<take>\d{4})\.(?:mp4|360)", first_part=1),
    # The same in looping mode, which erases the oldest parts. GHAA0008 follows GHAA0007.
    Camera(r"G(?P<codec>[HX])(?P<take>[A-Z]{2})(?P<part>\d{4})\.mp4"),
    # GoPro up to HERO5. GP010017 follows GOPR0017.
    Camera(r"(?:GOPR|GP(?P<part>\d\d))(?P<take>\d{4})\.mp4", first_part=0, first_name="GOPR{take}"),
    # The same in looping mode. G0020018 follows G0020017.
    Camera(r"G(?P<take>\d{3})(?P<part>\d{4})\.mp4"),
    # GoPro Fusion, which has a file for each lens.
    Camera(
        r"(?:\d{3}GFRNT/)?(?:GPFR|GF(?P<part>\d\d))(?P<take>\d{4})\.mp4",
        first_part=0,
        first_name="GPFR{take}",
        extras=(ExtraVideo(r"(?:\d{3}GBACK/)?(?:GPBK|GB\d\d)(?P<take>\d{4})\.mp4", OTHER_LENS, stands_alone=True),),
    ),
    # DJI Osmo Action 1 and 2. DJI_0017_002 follows DJI_0017_001.
    Camera(r"DJI_(?P<take>\d{4})(?:_(?P<part>\d{3}))?\.(?:mp4|mov)"),
    # Later DJI cameras give each part a new time and the next number, as they do each recording.
    Camera(r"DJI_(?P<start>\d{14})_(?P<part>\d{4})_(?P<lens>[A-Z])\.(?:mp4|mov|osv)", start_format="%Y%m%d%H%M%S"),
    # Insta360. Parts share the time in the name. The two digits after it give the lens and the stream.
    Camera(
        r"(?:PRO_)?VID_(?P<take>\d{8}_\d{6})_00_(?P<part>\d{3,})\.(?:mp4|insv)",
        extras=(
            ExtraVideo(r"(?:PRO_)?LRV_(?P<take>\d{8}_\d{6})_\d\d_\d+\.(?:mp4|insv)", PROXY),
            ExtraVideo(r"(?:PRO_)?VID_(?P<take>\d{8}_\d{6})_10_\d+\.(?:mp4|insv)", OTHER_LENS, stands_alone=True),
        ),
    ),
    # The same, when only the second lens recorded.
    Camera(r"(?:PRO_)?VID_(?P<take>\d{8}_\d{6})_10_(?P<part>\d{3,})\.(?:mp4|insv)"),
    # Pupil Core, and any Pupil Labs recording that Pupil Player has opened.
    Camera(
        r"world(?:_(?P<part>\d{3}))?\.(?:mp4|mkv|avi|h264|mjpeg)",
        times="_timestamps.npy",
        extras=(
            ExtraVideo(r"eye[01](?:_\d{3})?\.(?:mp4|mkv|avi|h264|mjpeg)", EYES),
            ExtraVideo(r"audio(?:_\d+)?\.mp4", "the sound of a recording", stands_alone=True),
            ExtraVideo(r"exports/\d{3}[^/]*/(?:[^/]+/)?[^/]+", PLAYER_COPY, stands_alone=True),
        ),
    ),
    # Pupil Invisible.
    Camera(
        r"PI world v\d+ ps(?P<part>\d+)\.(?:mp4|mjpeg)",
        first_part=1,
        times=".time",
        extras=(ExtraVideo(r"PI (?:left|right) v\d+ ps\d+\.(?:mp4|mjpeg)", EYES),),
    ),
    # Pupil Labs Neon.
    Camera(
        r"Neon\d* Scene Camera (?:v\d+ )?ps(?P<part>\d+)\.mp4",
        first_part=1,
        times=".time",
        extras=(
            ExtraVideo(r"Neon\d* Sensor Module (?:v\d+ )?ps\d+\.(?:mp4|mjpeg)", EYES),
            ExtraVideo(r"neon_player/.+", PLAYER_COPY, stands_alone=True),
        ),
    ),
    # Tobii Pro Glasses 2.
    Camera(
        r"segments/(?P<part>\d+)/fullstream\.mp4",
        first_part=1,
        extras=(ExtraVideo(r"(?:segments/\d+/)?eyesstream\.mp4", EYES),),
    ),
    # Tobii Pro Glasses 3.
    Camera(r"scenevideo\.mp4", extras=(ExtraVideo(r"eyevideo\.mp4", EYES),)),
)
# 360-degree cameras save MP4 files under these suffixes.
CAMERA_SUFFIXES = {".360", ".insv", ".osv"}
# GoPro, DJI and Insta360 save small copies under these suffixes.
PROXY_SUFFIXES = {".lrf", ".lrv"}
# Cameras' photos and previews, which are no frames of a recording.
STILLS = r"(?:DCIM|MISC|THMBNL)/.+|(?:GOPR|G\d{3}|G[A-Z_]{2,3}|DJI_|IMG_|DSC[_NF\d])\d{4}\.jpe?g|snap\d+\.jpg"
# What a depth camera saves among its colour frames.
OTHER_STREAMS = r"(?:[^/]*[_-])?(?:depth|infrared)[ _.\d-][^/]*"


@dataclass(frozen=True)
class SceneName:
    """What the name of a scene video says."""

    path: Path
    camera: Camera
    match: re.Match[str]

    @property
    def recording(self) -> tuple[object, ...]:
        """A key that the parts of one recording share."""
        return _recording_key(self.camera, self.match)

    @property
    def part(self) -> int:
        return int(self.match.groupdict().get("part") or 0)

    def sibling(self, part: int) -> Path:
        """Return the path of another part. This name must have a part number."""
        if part == 0 and self.camera.first_name:
            return self.path.with_stem(self.camera.first_name.format(**self.match.groupdict()))
        start, end = self.match.span("part")
        return Path(self.match.string[:start] + str(part).zfill(end - start) + self.match.string[end:])


def scene_name(path: Path) -> SceneName | None:
    """Return what the name says, if it is that of a known camera's scene video."""
    for camera in CAMERAS:
        if match := _match(camera.scene, path):
            return SceneName(path, camera, match)
    return None


def extra_kind(path: Path, recordings: set[tuple[object, ...]]) -> str | None:
    """Return what the file is, if it is no recording. `recordings` has the keys of the scene videos that are there."""
    if path.suffix.lower() in PROXY_SUFFIXES:
        return PROXY
    for camera in CAMERAS:
        for extra in camera.extras:
            match = _match(extra.pattern, path)
            if match and (not extra.stands_alone or _recording_key(camera, match) in recordings):
                return extra.what
    return None


def times_file(video: Path) -> Path | None:
    """Return the file in which the camera keeps the true time of each frame, if there is one."""
    name = scene_name(video)
    if name is None or name.camera.times is None:
        return None
    path = video.with_name(video.stem + name.camera.times)
    return path if path.exists() else None


def is_still(image: Path) -> bool:
    """Return whether the image is a camera's photo or preview."""
    return _match(STILLS, image) is not None


def is_other_stream(image: Path) -> bool:
    """Return whether the image is named as a depth or infrared frame."""
    return _compiled(OTHER_STREAMS).fullmatch(image.name) is not None


def _recording_key(camera: Camera, match: re.Match[str]) -> tuple[object, ...]:
    folder = match.string[: match.start()]
    shared = [text.upper() for group, text in match.groupdict().items() if group not in ("part", "start")]
    return camera, folder, *shared


def _match(pattern: str, path: Path) -> re.Match[str] | None:
    return _compiled(pattern).search(path.absolute().as_posix())


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^/])(?:{pattern})\Z", re.IGNORECASE | re.ASCII)
