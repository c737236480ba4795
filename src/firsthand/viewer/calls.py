"""From a request to a call of the library, and back."""

import inspect
import json
from collections.abc import Callable
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from firsthand.base.errors import SettingError
from firsthand.viewer.session import Session

Check = Callable[[Any], bool]
LARGEST_NUMBER = 2**53  # up to which the page counts exactly


def _whole(value: Any) -> bool:
    return type(value) is int and 0 <= value < LARGEST_NUMBER


def _number(value: Any) -> bool:
    return _whole(value) or (type(value) is float and abs(value) < LARGEST_NUMBER)


def _text(value: Any) -> bool:
    return isinstance(value, str)


def _list_of(check: Check) -> Check:
    return lambda value: isinstance(value, list) and all(map(check, value))


# An argument has the same name, and the same type, in every call.
ARGUMENTS = {
    name: check
    for check, names in (
        (_whole, "id part recording object place interaction visit action to"),
        (_number, "start_s end_s at_s time_s"),
        (_text, "kind question name label hand text format started_at"),
        (_list_of(_whole), "objects places interactions visits"),
        (_list_of(_number), "box"),
        (_list_of(_text), "tags"),
    )
    for name in names.split()
}


def route(path: str, handler: Callable[..., Any], method: str = "GET") -> Route:
    """The handler gets the session, and the arguments of the path, the query and a JSON body, or else `body`."""

    async def endpoint(request: Request) -> Response:
        pairs = (*request.path_params.items(), *request.query_params.items())
        arguments = {name: value if ARGUMENTS.get(name) is _text else _parsed(value) for name, value in pairs}
        body, is_json = await request.body(), request.headers.get("content-type") == "application/json"
        if is_json and body:
            if not isinstance(sent := _parsed(body), dict):
                raise SettingError("the request is not a JSON object")
            arguments |= sent
        for name, value in arguments.items():
            if name not in ARGUMENTS or not ARGUMENTS[name](value):
                raise SettingError(f"the request's {name!r} is not understood")
        session: Session = request.app.state.session
        result = await run_in_threadpool(
            call, handler, session, **arguments, **({} if is_json or not body else {"body": body})
        )
        return result if isinstance(result, Response) else Response(json.dumps(result), media_type="application/json")

    return Route(path, endpoint, methods=[method])


def call(function: Callable[..., Any], /, *values: Any, **arguments: Any) -> Any:
    try:
        inspect.signature(function).bind(*values, **arguments)
    except TypeError as error:
        raise SettingError(f"the request does not fit: {error}") from None
    return function(*values, **arguments)


def _parsed(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
