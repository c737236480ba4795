"""Keeping other accounts, other web sites and oversized requests away from a private memory.

The secret is the first part of every path. A cookie would not do: browsers send it to every port of localhost,
and so to any other account's server.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("127.0.0.1", "localhost")  # with any port, so that an SSH tunnel works
LARGEST_UPLOAD = 32 << 20  # bytes
HEADERS = {
    "Cache-Control": "no-store",  # or the browser would keep pictures that the memory has forgotten
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; media-src 'self' blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # the address holds the secret; another port is another origin
    "X-Content-Type-Options": "nosniff",
}
WRONG_SECRET = (
    "This address is incomplete or out of date. Open the whole address that `firsthand view` printed in the "
    "terminal: it ends in a secret, which is new each time that the viewer starts."
)


class Guard:
    """Passes a request on to `app` only if it has the secret and comes from the viewer's own page."""

    def __init__(self, app: ASGIApp, secret: str) -> None:
        self._app = app
        self._secret = secret.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        refusal = self._refusal(headers, scope["path"])
        app = _error_response(headers, *refusal) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers, path: str) -> tuple[int, str] | None:
        """Return the status and the reason with which to refuse a request, or None if it may pass."""
        host = headers.get("host", "").lower()
        name, _, port = host.partition(":")
        if name not in LOOPBACK_NAMES or not (port or "80").isdecimal():  # another site's name, pointed at this machine
            return 403, "this server answers only as localhost"

        given_secret, _, inner_path = path.removeprefix("/").partition("/")
        if not secrets.compare_digest(given_secret.encode(errors="replace"), self._secret):
            return 403, WRONG_SECRET

        # A link from elsewhere may open the page itself, as the launch file does.
        is_page_itself = not inner_path
        is_from_other_site = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        has_other_origin = headers.get("origin", f"http://{host}") != f"http://{host}"
        if has_other_origin or (is_from_other_site and not is_page_itself):
            return 403, "this server answers only its own page"

        if "transfer-encoding" in headers:
            return 411, "an upload must state its length"
        if int(headers.get("content-length", 0)) > LARGEST_UPLOAD:
            return 413, f"an upload can have at most {LARGEST_UPLOAD >> 20} MB"
        return None


def _error_response(headers: Headers, status: int, reason: str) -> Response:
    """Return the reason as text for a person who opened the address, and as JSON for a program."""
    if "text/html" in headers.get("accept", ""):
        return PlainTextResponse(reason, status)
    return JSONResponse({"error": reason}, status)
