"""A webcam, a network stream or a file at its own pace, decoded beside the caller, who gets only the latest frame."""

import re
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import av
from av.video.reformatter import VideoReformatter

from firsthand.base.errors import InputError
from firsthand.video.decoding.file import LENIENT_TAGS, upright_picture
from firsthand.video.frame import Frame, Sampler, fitted
from firsthand.video.source import Source

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "tcp", "udp")
# No "file": a playlist on the network must not be able to point at this machine's files.
NETWORK = {"protocol_whitelist": "crypto,http,https,rtmp,rtmps,rtp,tcp,tls,udp"}
PROBE = {"analyzeduration": "500000"}
CAMERA_FORMATS = {"linux": "v4l2", "darwin": "avfoundation", "win32": "dshow"}
CAMERA_ADDRESS = re.compile(r"(?:/dev/video)?(?P<number>\d+)|(?P<device>video=.+)")
OPEN_TIMEOUT_S = 10.0
SILENCE_S = 4.0
CLOCK_DRIFT_S = 1e-4  # by which the camera's clock may fall behind ours with each frame
RETRY_S = (0.5, 1.0, 2.0, 5.0)
WAITING_FRAMES = 2
MOST_LAG_S = 1.0  # further behind than this, decoding skips to the next key frame
MOST_LEAD_S = 3.0  # a stream may open with a burst of what it had buffered; more is a file, and is paced
JUMP_S = 5.0


@dataclass(frozen=True)
class ConnectionChange:
    """The stream broke after `time_s`, or is back from then on."""

    what: Literal["disconnected", "reconnected"]
    time_s: float
    cause: str = ""


class Stream:
    """A live source of frames, which connects when it is made.

    `name` has no user, password, path or query, any of which may be a secret.
    """

    def __init__(self, source: str, fps: float | None = None) -> None:
        self.file: Source | None = None
        self._address = source
        self._open_arguments: dict[str, Any] = {}
        camera = None if Path(source).is_file() else CAMERA_ADDRESS.fullmatch(source)
        if camera:
            self.name = f"camera {camera['number'] or camera['device']}"
            if sys.platform == "linux":
                self._address = f"/dev/video{camera['number']}"
            self._open_arguments["format"] = CAMERA_FORMATS.get(sys.platform)
            self._open_arguments["options"] = {"framerate": f"{fps or 30:g}"}
        elif "://" in source:
            self.name = _without_secrets(source)
            self._address = re.sub(r"^\w+", lambda scheme: scheme[0].lower(), source)
            lossless = {"rtsp_transport": "tcp"} if self.name.startswith("rtsp") else {}
            self._open_arguments["container_options"] = NETWORK | PROBE | lossless
        else:
            self.file = Source([Path(source)], fps)
            self.name = str(Path(source).resolve())
        self._container = None if self.file else self._connect()

        self.end_s = 0.0  # how far the stream has been decoded
        self.dropped = 0  # samples that the caller was too slow for
        self._items: deque[Frame | ConnectionChange] = deque()
        self._arrival = threading.Condition()
        self._stopping = threading.Event()
        self._fault: BaseException | None = None
        self._is_done = False
        self._began = 0.0

    def items(self, rate_hz: float) -> Iterator[Frame | ConnectionChange]:
        """Yield samples at about `rate_hz`, and changes of the connection, until the video ends or `stop` is called."""
        if not self.file and time.monotonic() - self._connected_at > MOST_LAG_S:  # what has queued up since is stale
            self.close()
            self._container = self._connect()
        self._began = time.monotonic()
        threading.Thread(target=self._read, args=(rate_hz,), daemon=True).start()
        while True:
            with self._arrival:
                self._arrival.wait_for(lambda: self._items or self._is_done or self._stopping.is_set(), 0.2)
                arrived = self._items.popleft() if self._items else None
            if self._fault:
                raise self._fault
            is_exhausted = arrived is None and self._is_done and not self._items
            if self._stopping.is_set() or is_exhausted:
                return
            if arrived:
                yield arrived

    def stop(self) -> None:
        """End `items`. Any thread, or a signal handler, may call this."""
        self._stopping.set()

    def close(self) -> None:
        if self._began:
            self.stop()  # the reading thread closes its own connection
        elif self._container:
            self._container.close()

    def _read(self, rate_hz: float) -> None:
        """Decode in a thread of its own. An error is kept, and raised in the caller's thread."""
        try:
            arrivals = self._play_file(rate_hz) if self.file else self._receive(Sampler(rate_hz))
            for arrived in arrivals:
                self._enqueue(arrived)
        except BaseException as error:
            self._fault = error
        finally:
            self._is_done = True

    def _enqueue(self, arrived: Frame | ConnectionChange) -> None:
        """Hand something to the caller's thread. If too many frames wait, the oldest is dropped."""
        with self._arrival:
            frames = [waiting for waiting in self._items if isinstance(waiting, Frame)]
            if isinstance(arrived, Frame) and len(frames) >= WAITING_FRAMES:
                self._items.remove(frames[0])
                self.dropped += 1
            self._items.append(arrived)
            self._arrival.notify()

    def _play_file(self, rate_hz: float) -> Iterator[Frame]:
        """Yield a file's samples, each when its time has come."""
        assert self.file
        for frame in self.file.frames(rate_hz):
            if self._stopping.wait(max(frame.time_s - self._now_s(), 0)):
                return
            yield frame
        self.end_s = self.file.duration_s

    def _receive(self, sampler: Sampler) -> Iterator[Frame | ConnectionChange]:
        """Yield a camera's or a network stream's samples, and connect again whenever it breaks off."""
        while self._container:
            with self._container as container:
                cause = "the stream ended"
                has_an_end = bool(container.duration)
                try:
                    yield from self._frames(container, sampler, 0 if has_an_end else MOST_LEAD_S)
                    if has_an_end and self.end_s >= container.duration / av.time_base - MOST_LAG_S:
                        return
                except (av.FFmpegError, OSError) as error:
                    cause = _cause(error)
            if self._stopping.is_set():
                return
            if has_an_end:  # asking again would start it from the top
                raise InputError(f"{self.name}: the download broke off after {self.end_s:.1f} s: {cause}")
            yield ConnectionChange("disconnected", self.end_s, cause)
            self._container = self._reconnect()
            if self._container:
                self.end_s = max(self._now_s(), self.end_s + RETRY_S[0])
                yield ConnectionChange("reconnected", self.end_s)

    def _frames(self, container: Any, sampler: Sampler, lead_s: float) -> Iterator[Frame]:
        """Yield one connection's samples on the stream's timeline, at most `lead_s` ahead of the wall clock."""
        stream = container.streams.video[0]
        reformatter = VideoReformatter()
        lacks_times = av.format.Flags.no_timestamps.value & container.format.flags or "jpeg" in container.format.name
        shift_s = None  # from this connection's timestamps to the timeline
        is_skipping = False
        least_lag_s = float("inf")
        for packet in container.demux(stream):
            if self._stopping.is_set():
                return
            if is_skipping and not packet.is_keyframe:
                continue
            is_skipping = False
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                continue
            for frame in frames:
                stamp_s = self._now_s() if lacks_times or frame.time is None else frame.time
                if shift_s is None:
                    shift_s = self.end_s - stamp_s
                elif not -MOST_LAG_S < stamp_s + shift_s - self.end_s < JUMP_S:  # the camera's clock jumped
                    shift_s = max(self.end_s, self._now_s()) - stamp_s
                time_s = stamp_s + shift_s
                self._stopping.wait(max(time_s - self._now_s() - lead_s, 0))
                lag_s = self._now_s() - time_s
                least_lag_s = min(least_lag_s + CLOCK_DRIFT_S, lag_s)
                is_skipping = lag_s - least_lag_s > MOST_LAG_S
                self.end_s = max(self.end_s, time_s + float((frame.duration or 0) * (frame.time_base or 0)))
                if sampler.takes(time_s):
                    size = fitted(frame.width * float(stream.sample_aspect_ratio or 1), frame.height)
                    yield Frame(time_s, upright_picture(frame, size, reformatter))

    def _connect(self) -> Any:
        try:
            container = av.open(
                self._address, timeout=(OPEN_TIMEOUT_S, SILENCE_S), **self._open_arguments, **LENIENT_TAGS
            )
        except (av.FFmpegError, OSError, ValueError) as error:
            raise InputError(f"{self.name}: cannot be opened: {_cause(error)}") from None  # its text quotes the address
        if not container.streams.video:
            container.close()
            raise InputError(f"{self.name}: it carries no video")
        self._connected_at = time.monotonic()
        return container

    def _reconnect(self) -> Any:
        """Try to connect, at growing intervals. Return None if the stream is stopped first."""
        attempt = 0
        while not self._stopping.wait(RETRY_S[min(attempt, len(RETRY_S) - 1)]):
            try:
                return self._connect()
            except InputError:
                attempt += 1
        return None

    def _now_s(self) -> float:
        return time.monotonic() - self._began


def _without_secrets(address: str) -> str:
    """Return only the scheme, the host and the port of an address."""
    scheme, _, rest = address.partition("://")
    if scheme.lower() not in SCHEMES:
        raise InputError(f"a stream's address must begin with one of {', '.join(SCHEMES)}")
    try:  # a password may hold any character, so all up to the last @ goes
        return f"{scheme.lower()}://{urlsplit('//' + rest.rpartition('@')[2]).netloc}"
    except ValueError:
        raise InputError("the stream's address is not valid") from None


def _cause(error: Exception) -> str:
    if isinstance(error, av.ExitError):
        return "no data came in time"
    return getattr(error, "strerror", None) or "not video"
