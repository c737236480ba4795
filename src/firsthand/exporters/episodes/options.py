"""How episodes are cut."""

from dataclasses import dataclass

from firsthand.base.errors import SettingError

LONGEST_MARGIN_S = 60
MOST_FPS = 120
SIDE_RANGE = (32, 8192)


@dataclass(frozen=True)
class EpisodeOptions:
    """How the format "lerobot" cuts its episodes.

    Attributes:
        margin_s: The time before the grasp and after the release, as far as there is video.
        fps: The frames a second. Default: those of the slowest video, up to 30.
        longest_side: The picture's longest side, in pixels. A smaller video keeps its size.
        skip_cut_off: Leave out the episodes whose grasp or release was not seen. Otherwise they are flagged.
    """

    margin_s: float = 1.0
    fps: int | None = None
    longest_side: int = 640
    skip_cut_off: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.margin_s <= LONGEST_MARGIN_S:
            raise SettingError(f"the margin must be from 0 to {LONGEST_MARGIN_S} s, not {self.margin_s:g}")
        if self.fps is not None and self.fps not in range(1, MOST_FPS + 1):
            raise SettingError(f"the frame rate must be a whole number from 1 to {MOST_FPS}, not {self.fps}")
        least, most = SIDE_RANGE
        if not least <= self.longest_side <= most:
            raise SettingError(f"the size must be from {least} to {most} pixels, not {self.longest_side}")
