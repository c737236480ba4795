"""Serving the viewer on loopback."""

import os
import secrets
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Mount

from firsthand.base.errors import FirsthandError, SettingError
from firsthand.viewer import corrections, downloads, media, page, queries
from firsthand.viewer.guard import Guard
from firsthand.viewer.session import Session

USUAL_PORT = 8765
ROUTES = [*queries.ROUTES, *media.ROUTES, *downloads.ROUTES, *corrections.ROUTES, *page.ROUTES]


class Viewer:
    """Serves a memory, or a video while it is indexed, at `url` until the `with` block ends.

    `url` ends in a secret and a slash, and every route lies below it.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        output: Path | None = None,
        fps: float | None = None,
        port: int | None = None,
    ) -> None:
        self._socket = _listen(port)
        try:
            self._session = Session(Path(path), output, fps)
        except BaseException:
            self._socket.close()
            raise
        secret = secrets.token_hex(24)
        self.memory = self._session.memory
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/{secret}/"
        app = Starlette(
            routes=[Mount(f"/{secret}", routes=ROUTES)],
            exception_handlers={FirsthandError: _error_as_json},
        )
        app.state.session = self._session
        options = uvicorn.Config(
            Guard(app, secret),
            log_config=None,
            access_log=False,  # a log would hold the secret
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(options)
        self._thread = threading.Thread(target=self._server.run, args=([self._socket],), daemon=True)

    def __enter__(self) -> "Viewer":
        self._session.start()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()

    def wait(self) -> None:
        """Serve until the user presses Ctrl-C."""
        with suppress(KeyboardInterrupt):
            while self._thread.is_alive():
                time.sleep(0.2)


def _listen(port: int | None) -> socket.socket:
    """Listen on loopback at `port`. Without one, take the usual port, or any free port if that is in use."""
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise FirsthandError(f"port {port} cannot be used: {os.strerror(error.errno or 0)}") from error


def _error_as_json(_: Request, error: Exception) -> JSONResponse:
    message = str(error).encode(errors="replace").decode()  # a file name may not be valid Unicode
    status = 400 if isinstance(error, SettingError) else 409
    return JSONResponse({"error": message}, status)
