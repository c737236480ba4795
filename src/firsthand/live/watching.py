"""Watching a source until it ends or is stopped."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from firsthand.base.errors import IncompleteError, InputError
from firsthand.live.events import Event
from firsthand.live.recorder import Live
from firsthand.video.stream import ConnectionChange, Stream


class Watch:
    """Adds a live source to the memory at `output`. Iterate over it to run it, and to get its events.

    `source` is a webcam's number, an RTSP or HTTP address, or a file, which is played at its own pace. `fps` is the
    frame rate to ask of a webcam, or that of a file without times. `options` are those of `Live`. If the source
    fails, what was seen is kept, and IncompleteError is raised after the last event.
    """

    def __init__(
        self,
        source: str | int | os.PathLike[str],
        output: str | os.PathLike[str],
        *,
        fps: float | None = None,
        **options: Any,
    ) -> None:
        self._stream = Stream(str(source), fps)
        self._output = output
        self._options = options

    def stop(self) -> None:
        """End the iteration after the last events. Any thread, or a signal handler, may call this."""
        self._stream.stop()

    def __iter__(self) -> Iterator[Event]:
        stream = self._stream
        with closing(stream), Live(self._output, name=stream.name, **self._options) as live:
            self._describe_file(live)
            yield {"event": "started", "time_s": 0.0, "recording": live.recording, "source": stream.name}
            fault = ""
            try:
                yield from self._events(live)
            except InputError as error:
                fault = str(error)
            if stream.file and not fault:
                fault = "; ".join(stream.file.faults)
            yield from live.close(stream.end_s, complete=not fault)
        yield {"event": "stopped", "time_s": live.file.duration_s, "dropped": stream.dropped}
        if fault:
            raise IncompleteError(fault)

    def _describe_file(self, live: Live) -> None:
        """If the source is a file, note what the viewer needs to play it."""
        file = self._stream.file
        if not file:
            return
        part = file.parts[0]
        fingerprint = live.file.fingerprint + file.fingerprints[0]  # not the file's own, so `index` takes it for new
        live.file = replace(
            live.file, fingerprint=fingerprint, fps=file.fps, size=part.size, started_at=part.started_at
        )

    def _events(self, live: Live) -> Iterator[Event]:
        for arrival in self._stream.items(live.sample_hz):
            if not isinstance(arrival, ConnectionChange):
                yield from live.push(arrival.picture, arrival.time_s)
                continue
            if arrival.what == "disconnected":
                yield from live.gap()
            event: Event = {"event": arrival.what, "time_s": arrival.time_s}
            if arrival.cause:
                event["cause"] = arrival.cause
            yield event
