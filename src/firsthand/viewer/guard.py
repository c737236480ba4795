"""Keeping other web sites, and oversized requests, away from a private memory."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("127.0.0.1", "localhost")  # with any port, so that an SSH tunnel works
LARGEST_UPLOAD = 32 << 20
HEADERS = {
    "Cache-Control": "no-store",  # or the browser would keep pictures that the memory has forgotten
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; media-src 'self' blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = _refusal(Headers(scope=scope), scope["path"])
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, send_with_headers)


def _refusal(headers: Headers, path: str) -> tuple[int, str] | None:
    host = headers.get("host", "").lower()
    name, _, port = host.partition(":")
    if name not in LOOPBACK_NAMES or not (port or "80").isdecimal():  # another site's name, pointed at this machine
        return 403, "this server answers only as localhost"
    from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and path != "/"
    if from_elsewhere or headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "this server answers only its own page"
    if "transfer-encoding" in headers:
        return 411, "an upload must state its length"
    if int(headers.get("content-length", 0)) > LARGEST_UPLOAD:
        return 413, f"an upload can have at most {LARGEST_UPLOAD >> 20} MB"
    return None
