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
    """Iterate over it for the events. `options` are those of `Live`.

    `source` is a webcam's number, an RTSP or HTTP address, or a file, which is played at its own pace.
    """

    def __init__(
        self,
        source: str | int | os.PathLike[str],
        output: str | os.PathLike[str],
        *,
        fps: float | None = None,
        **options: Any,
    ) -> None:
        self._stream, self._output, self._options = Stream(str(source), fps), output, options

    def stop(self) -> None:
        """Ends the iteration after the last events. Any thread, or a signal handler, may call this."""
        self._stream.stop()

    def __iter__(self) -> Iterator[Event]:
        stream, fault = self._stream, None
        with closing(stream), Live(self._output, name=stream.name, **self._options) as live:
            if file := stream.file:  # so that the viewer can play it, while `index` still takes it for new
                part, mark = file.parts[0], live.file.fingerprint + file.fingerprints[0]
                live.file = replace(
                    live.file, fingerprint=mark, fps=file.fps, size=part.size, started_at=part.started_at
                )
            yield {"event": "started", "time_s": 0.0, "recording": live.recording, "source": stream.name}
            try:
                for item in stream.items(live.sample_hz):
                    if isinstance(item, ConnectionChange):
                        yield from live.gap() if item.what == "disconnected" else ()
                        yield {
                            "event": item.what,
                            "time_s": item.time_s,
                            **({"cause": item.cause} if item.cause else {}),
                        }
                    else:
                        yield from live.push(item.picture, item.time_s)
            except InputError as error:
                fault = str(error)
            fault = fault or "; ".join(file.faults if file else ())
            yield from live.close(stream.end_s, complete=not fault)
        yield {"event": "stopped", "time_s": live.file.duration_s, "dropped": stream.dropped}
        if fault:
            raise IncompleteError(fault)
