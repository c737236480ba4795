"""The changes that a correction is made of, as the file keeps them. Each holds what would take it back."""

from collections.abc import Sequence
from typing import Annotated

import msgspec

from firsthand.base.records import Action
from firsthand.store.codec import undamaged
from firsthand.store.kinds import KindName
from firsthand.store.stored_span import StoredSpan

Id = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class SpanAdded(msgspec.Struct, tag=True, frozen=True):
    kind: KindName
    id: Id
    recording: Id
    identity: Id


class SpanRemoved(msgspec.Struct, tag=True, frozen=True):
    span: StoredSpan


class Renamed(msgspec.Struct, tag=True, frozen=True):
    kind: KindName
    identity: Id
    old_name: str | None


class Regrouped(msgspec.Struct, tag=True, frozen=True):
    """Spans left `old_cluster` of `old_identity`, and are now all of `cluster` of `identity`.

    It names no span, so it can be taken back after a rebuild, and along with whatever later video added.
    """

    kind: KindName
    identity: Id
    cluster: Id
    old_identity: Id
    old_cluster: Id


class ActionAdded(msgspec.Struct, tag=True, frozen=True):
    id: Id
    recording: Id


class ActionRemoved(msgspec.Struct, tag=True, frozen=True):
    action: Action


class TimeChecked(msgspec.Struct, tag=True, frozen=True):
    id: Id
    recording: Id


Change = SpanAdded | SpanRemoved | Renamed | Regrouped | ActionAdded | ActionRemoved | TimeChecked


def encode_changes(changes: Sequence[Change]) -> str:
    return msgspec.json.encode(changes).decode()


@undamaged()
def decode_changes(text: str) -> list[Change]:
    return msgspec.json.decode(text, type=list[Change])
