"""Turning a request into a call of a plain function, and its result into a response."""

import inspect
import json
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from firsthand.base.errors import SettingError

LARGEST_NUMBER = 2**53  # up to which JavaScript counts exactly
WholeArgument = Annotated[int, msgspec.Meta(ge=0, lt=LARGEST_NUMBER)]
NumberArgument = WholeArgument | Annotated[float, msgspec.Meta(gt=-LARGEST_NUMBER, lt=LARGEST_NUMBER)]

# An argument has the same name, and the same type, in every call.
ARGUMENT_TYPES: dict[str, Any] = {
    **dict.fromkeys(["id", "part", "recording", "object", "place"], WholeArgument),
    **dict.fromkeys(["interaction", "visit", "action", "to"], WholeArgument),
    **dict.fromkeys(["start_s", "end_s", "at_s", "time_s"], NumberArgument),
    **dict.fromkeys(["kind", "question", "name", "label", "hand", "text", "format", "started_at"], str),
    **dict.fromkeys(["objects", "places", "interactions", "visits"], list[WholeArgument]),
    "box": list[NumberArgument],
    "tags": list[str],
}


def route(path: str, handler: Callable[..., Any], method: str = "GET") -> Route:
    """Return a route that calls `handler` on a worker thread, with the session and the request's arguments.

    The handler returns a Response, or a value that is sent as JSON.
    """

    async def endpoint(request: Request) -> Response:
        arguments = await _read_arguments(request)
        result = await run_in_threadpool(checked_call, handler, request.app.state.session, **arguments)
        if isinstance(result, Response):
            return result
        return Response(json.dumps(result), media_type="application/json")

    return Route(path, endpoint, methods=[method])


def checked_call(function: Callable[..., Any], /, *values: Any, **arguments: Any) -> Any:
    """Call the function, or raise SettingError if the arguments do not fit its signature."""
    try:
        inspect.signature(function).bind(*values, **arguments)
    except TypeError as error:
        raise SettingError(f"the request does not fit: {error}") from None
    return function(*values, **arguments)


async def _read_arguments(request: Request) -> dict[str, Any]:
    """Return the checked arguments of the path, the query and a JSON body. Any other body is given as `body`."""
    arguments = {}
    for name, text in [*request.path_params.items(), *request.query_params.items()]:
        arguments[name] = text if ARGUMENT_TYPES.get(name) is str else _parse_json(text)

    body = await request.body()
    is_json = request.headers.get("content-type") == "application/json"
    if body and is_json:
        body_arguments = _parse_json(body)
        if not isinstance(body_arguments, dict):
            raise SettingError("the request is not a JSON object")
        arguments |= body_arguments

    for name, value in arguments.items():
        _check_argument(name, value)
    if body and not is_json:
        arguments["body"] = body
    return arguments


def _check_argument(name: str, value: object) -> None:
    try:
        msgspec.convert(value, ARGUMENT_TYPES[name])
    except (KeyError, ValueError):
        raise SettingError(f"the request's {name!r} is not understood") from None


def _parse_json(text: str | bytes) -> Any:
    """Return the value, or else None, which no argument may be."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
