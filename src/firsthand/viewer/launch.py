"""Opening the viewer in a browser without showing its secret to other accounts."""

import html
import tempfile
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

REDIRECT_PAGE = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={url}">
<title>firsthand</title>
<a href="{url}">Open the viewer</a>
"""


@contextmanager
def opened_in_browser(url: str) -> Iterator[None]:
    """Send the browser to `url` through a private file, which lasts until the `with` block ends.

    Every account can read a browser's command line, so the address itself must not be on it.
    """
    with ExitStack() as stack:
        with suppress(OSError):  # the printed address still works
            private_folder = tempfile.TemporaryDirectory(
                prefix="firsthand-viewer-", dir=_folder_for_browser(), ignore_cleanup_errors=True
            )
            page = Path(stack.enter_context(private_folder), "open.html")
            page.touch(0o600)
            page.write_text(REDIRECT_PAGE.format(url=html.escape(url)), encoding="utf-8")
            webbrowser.open(page.as_uri())
        yield


def _folder_for_browser() -> Path | None:
    """Return the home folder where browsers are snaps, as on Ubuntu: those cannot read the temporary folder."""
    has_snap_browser = any(Path("/snap/bin", name).exists() for name in ("firefox", "chromium"))
    return Path.home() if has_snap_browser else None
