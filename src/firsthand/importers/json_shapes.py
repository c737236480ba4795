"""Checking parsed JSON against the shape that a reader expects."""

import re
from typing import Any, TypeVar

Shape = TypeVar("Shape")
MISSING_FIELD = re.compile(r"Object missing required field `(\w+)`")


def to_shape(document: Any, shape: type[Shape]) -> Shape:
    """Return the document as `shape`, which is made of dataclasses. A number may be given as text.

    Raise KeyError for a field that is missing, and ValueError for any other misfit.
    """
    import msgspec

    try:
        return msgspec.convert(document, shape, strict=False)
    except msgspec.ValidationError as error:
        if missing := MISSING_FIELD.match(str(error)):
            raise KeyError(missing[1]) from error
        raise ValueError(str(error)) from error
