"""The files of the page itself."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

# Python's own table is read from the registry on Windows, where `.js` may be text/plain. Browsers do not run that.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
FILES = {file.name: file for file in Path(__file__).with_name("static").iterdir() if file.suffix in MEDIA_TYPES}


async def static_file(request: Request) -> Response:
    """Send a file of the `static` folder by its name, or the page if no name is given."""
    file = FILES.get(request.path_params.get("name", "index.html"))
    if file is None:
        return Response(status_code=404)
    return FileResponse(file, media_type=MEDIA_TYPES[file.suffix])


ROUTES = [Route("/", static_file), Route("/{name}", static_file)]
