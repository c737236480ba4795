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
from firsthand.video.decoding.file import LENIENT_TAGS, upright
from firsthand.video.frame import Frame, Sampler, fitted
from firsthand.video.source import Source

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "tcp", "udp")
# No "file": a playlist on the network must not be able to point at this machine's files.
NETWORK = {"protocol_whitelist": "crypto,http,https,rtmp,rtmps,rtp,tcp,tls,udp"}
PROBE = {"analyzeduration": "500000"}
CAMERA_FORMATS = {"linux": "v4l2", "darwin": "avfoundation", "win32": "dshow"}
OPEN_TIMEOUT_S, SILENCE_S = 10.0, 4.0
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
    """Opening it connects. `name` has no user, password, path or query, any of which may be a secret."""

    def __init__(self, source: str, fps: float | None = None) -> None:
        self._source, self.file = source, None
        self._how: dict[str, Any] = {}
        if camera := re.fullmatch(r"(?:/dev/video)?(\d+)|(video=.+)", source) if not Path(source).is_file() else None:
            self._source = f"/dev/video{camera[1]}" if sys.platform == "linux" else source
            self.name, self._how = f"camera {camera[1] or camera[2]}", {"format": CAMERA_FORMATS.get(sys.platform)}
            self._how["options"] = {"framerate": f"{fps or 30:g}"}
        elif "://" in source:
            self.name, self._source = _without_secrets(source), re.sub(r"^\w+", lambda one: one[0].lower(), source)
            lossless = {"rtsp_transport": "tcp"} if self.name.startswith("rtsp") else {}
            self._how = {"container_options": NETWORK | PROBE | lossless}
        else:
            self.file = Source([Path(source)], fps)
            self.name = str(Path(source).resolve())
        self._container = None if self.file else self._connect()
        self._items: deque[Frame | ConnectionChange] = deque()
        self._arrival, self._stopping = threading.Condition(), threading.Event()
        self._fault: BaseException | None = None
        self._is_done, self._began = False, 0.0
        self.end_s, self.dropped = 0.0, 0

    def items(self, rate_hz: float) -> Iterator[Frame | ConnectionChange]:
        """Until a file or a download ends, or `stop` is called."""
        if not self.file and time.monotonic() - self._connected_at > MOST_LAG_S:  # what has queued up since is stale
            self.close()
            self._container = self._connect()
        self._began = time.monotonic()
        threading.Thread(target=self._read, args=(rate_hz,), daemon=True).start()
        while True:
            with self._arrival:
                self._arrival.wait_for(lambda: self._items or self._is_done or self._stopping.is_set(), 0.2)
                item = self._items.popleft() if self._items else None
            if self._fault:
                raise self._fault
            if self._stopping.is_set() or (item is None and self._is_done and not self._items):
                return
            if item:
                yield item

    def stop(self) -> None:
        """Any thread, or a signal handler, may call this."""
        self._stopping.set()

    def close(self) -> None:
        if self._began:
            self.stop()  # the reading thread closes its own connection
        elif self._container:
            self._container.close()

    def _read(self, rate_hz: float) -> None:
        try:
            for item in self._played(rate_hz) if self.file else self._received(Sampler(rate_hz)):
                with self._arrival:
                    frames = [one for one in self._items if isinstance(one, Frame)]
                    if isinstance(item, Frame) and len(frames) >= WAITING_FRAMES:
                        self._items.remove(frames[0])
                        self.dropped += 1
                    self._items.append(item)
                    self._arrival.notify()
        except BaseException as error:
            self._fault = error
        finally:
            self._is_done = True

    def _played(self, rate_hz: float) -> Iterator[Frame]:
        assert self.file
        for frame in self.file.frames(rate_hz):
            if self._stopping.wait(max(frame.time_s - self._now_s(), 0)):
                return
            yield frame
        self.end_s = self.file.duration_s

    def _received(self, sampler: Sampler) -> Iterator[Frame | ConnectionChange]:
        while self._container:
            with self._container as container:
                cause, has_an_end = "the stream ended", bool(container.duration)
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
            self._container = self._reconnected()
            if self._container:
                self.end_s = max(self._now_s(), self.end_s + RETRY_S[0])
                yield ConnectionChange("reconnected", self.end_s)

    def _frames(self, container: Any, sampler: Sampler, lead_s: float) -> Iterator[Frame]:
        stream, reformatter, shift_s, is_skipping = container.streams.video[0], VideoReformatter(), None, False
        is_timed = not (av.format.Flags.no_timestamps.value & container.format.flags or "jpeg" in container.format.name)
        least_lag_s = float("inf")
        for packet in container.demux(stream):
            if self._stopping.is_set():
                return
            if is_skipping := is_skipping and not packet.is_keyframe:
                continue
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                continue
            for frame in frames:
                stamp_s = frame.time if is_timed and frame.time is not None else self._now_s()
                if shift_s is None or not -MOST_LAG_S < stamp_s + shift_s - self.end_s < JUMP_S:
                    shift_s = max(self.end_s, 0 if shift_s is None else self._now_s()) - stamp_s
                time_s = stamp_s + shift_s
                self._stopping.wait(max(time_s - self._now_s() - lead_s, 0))
                least_lag_s = min(least_lag_s + 1e-4, lag_s := self._now_s() - time_s)  # the clocks may drift apart
                is_skipping = lag_s - least_lag_s > MOST_LAG_S
                self.end_s = max(self.end_s, time_s + float((frame.duration or 0) * (frame.time_base or 0)))
                if sampler.takes(time_s):
                    size = fitted(frame.width * float(stream.sample_aspect_ratio or 1), frame.height)
                    yield Frame(time_s, upright(frame, size, reformatter))

    def _connect(self) -> Any:
        try:
            container = av.open(self._source, timeout=(OPEN_TIMEOUT_S, SILENCE_S), **self._how, **LENIENT_TAGS)
        except (av.FFmpegError, OSError, ValueError) as error:
            raise InputError(f"{self.name}: cannot be opened: {_cause(error)}") from None  # its text quotes the address
        if not container.streams.video:
            container.close()
            raise InputError(f"{self.name}: it carries no video")
        self._connected_at = time.monotonic()
        return container

    def _reconnected(self) -> Any:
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
    scheme, _, rest = address.partition("://")
    if scheme.lower() not in SCHEMES:
        raise InputError(f"a stream's address must begin with one of {', '.join(SCHEMES)}")
    try:  # a password may hold any character, so all up to the last @ goes
        return f"{scheme.lower()}://{urlsplit('//' + rest.rpartition('@')[2]).netloc}"
    except ValueError:
        raise InputError("the stream's address is not valid") from None


def _cause(error: Exception) -> str:
    return (
        "no data came in time" if isinstance(error, av.ExitError) else getattr(error, "strerror", None) or "not video"
    )
