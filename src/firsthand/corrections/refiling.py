"""Replacing what an earlier fold found with what a new one finds, while users' work and most ids stay.

Spans that a user drew or checked stay as they are, and nothing is filed in checked time or where a user removed one.
An object or a place that a user has settled keeps its time: a new span there belongs to it, whatever the fold says.
All others are grouped as the fold says, and a group inherits the id that most of its time had.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from firsthand.base.spans import length_s
from firsthand.corrections.matching import EarlierSpans, Successor, find_successors
from firsthand.corrections.users_work import UsersWork
from firsthand.store.identities import add_identity, delete_if_empty, owner_of_cluster
from firsthand.store.kinds import Kind
from firsthand.store.spans import (
    NO_IDENTITY,
    delete_span,
    insert_span,
    read_claims,
    replace_claims,
    spans_of_recording,
)
from firsthand.store.stored_span import StoredSpan
from firsthand.store.writer import Writer


class Home(NamedTuple):
    identity: int
    cluster: int


class Refiling:
    """Files new folds of recordings, for objects or for places. Call `finish` after the last.

    `clusters` gives the file's cluster for those of the fold's numbers that it knew from other recordings.
    With `keep_groups`, every span that is found again keeps its identity, as if a user had settled them all.
    """

    def __init__(
        self,
        writer: Writer,
        kind: Kind,
        work: UsersWork,
        clusters: Mapping[int, int] | None = None,
        keep_groups: bool = False,
    ) -> None:
        self._writer = writer
        self._kind = kind
        self._known_clusters = clusters or {}
        self._keep_groups = keep_groups
        self._work = work
        self._replaced_identities: set[int] = set()
        self._homes: dict[int, Home] = {}  # by the fold's number, for the spans that no user has settled
        self._inherited: set[int] = set()
        self._votes: defaultdict[int, Counter[Home]] = defaultdict(Counter)  # milliseconds, by the fold's number

    def replace_recording(self, recording: int, found: Sequence[StoredSpan]) -> None:
        """`found` are all the spans of the new fold, each with the fold's number as its `cluster`."""
        stored = spans_of_recording(self._writer, self._kind, recording)
        claims = read_claims(self._writer, self._kind, recording)
        earlier = EarlierSpans(
            found=[span for span in stored if span.id not in self._work.drawn],
            drawn=[span for span in stored if span.id in self._work.drawn],
            removed=self._work.removed[recording],
            claims=[claim for claim in claims if claim.identity in self._work.settled],
            checked=self._work.checked[recording],
        )
        own_kind = [span for span in found if span.kind is self._kind]
        successors, staying = find_successors(own_kind, earlier, self._is_settled)
        self._replaced_identities.update(span.identity for span in earlier.found)
        self._inherit_ids(successors)
        spans = [self._with_ids(successor) for successor in successors]
        self._store(earlier.found, [*spans, *staying])

        # Other settings may find a settled span again, so its time is remembered.
        carried_on = {successor.predecessor for successor in successors} | set(staying)
        lost = [span for span in [*earlier.found, *earlier.claims] if span not in carried_on]
        kept_claims = [span for span in lost if span.identity in self._work.settled]
        kept_claims += [claim for claim in claims if claim.identity == NO_IDENTITY]
        replace_claims(self._writer, self._kind, recording, kept_claims)

    def finish(self) -> None:
        """Delete the objects or places that have lost all their spans, unless an undo needs them."""
        unneeded = self._replaced_identities - self._work.needed - self._work.settled
        delete_if_empty(self._writer, self._kind, unneeded)

    def _is_settled(self, identity: int) -> bool:
        return self._keep_groups or identity in self._work.settled

    def _inherit_ids(self, successors: Sequence[Successor]) -> None:
        """Give each of the fold's numbers the identity that most of its time had, unless another has taken that."""
        shares: Counter[tuple[int, Home]] = Counter()
        for span, predecessor, _ in successors:
            if predecessor:
                home = Home(predecessor.identity, predecessor.cluster)
                shares[span.cluster, home] += round(1000 * length_s(span))
        known_clusters = set(self._known_clusters.values())
        for (number, home), milliseconds in shares.most_common():
            self._votes[number][home] += milliseconds
            is_free = not self._is_settled(home.identity) and home.identity not in self._inherited
            is_known = number in self._known_clusters or home.cluster in known_clusters
            if is_free and not is_known and number not in self._homes:
                self._homes[number] = home
                self._inherited.add(home.identity)

    def _with_ids(self, successor: Successor) -> StoredSpan:
        span, predecessor, is_same_span = successor
        home = self._home_of(span.cluster, predecessor)
        id = predecessor.id if predecessor and is_same_span else self._writer.new_id(self._kind.spans)
        return replace(span, id=id, identity=home.identity, cluster=home.cluster)

    def _home_of(self, number: int, predecessor: StoredSpan | None) -> Home:
        if predecessor and self._is_settled(predecessor.identity):
            return Home(predecessor.identity, predecessor.cluster)
        if predecessor is None:  # only a span that is new altogether may join what a user has settled
            for home, _ in self._votes[number].most_common(1):
                if self._is_settled(home.identity):
                    return home
        if number not in self._homes:
            self._homes[number] = self._known_home(number) or self._new_home()
        return self._homes[number]

    def _known_home(self, number: int) -> Home | None:
        cluster = self._known_clusters.get(number, 0)
        identity = owner_of_cluster(self._writer, self._kind, cluster)
        return Home(identity, cluster) if identity else None

    def _new_home(self) -> Home:
        return Home(add_identity(self._writer, self._kind), self._writer.new_cluster(self._kind))

    def _store(self, old: Sequence[StoredSpan], new: Sequence[StoredSpan]) -> None:
        unchanged = set(old) & set(new)
        for span in old:
            if span not in unchanged:
                delete_span(self._writer, self._kind, span.id)
        for span in new:
            if span not in unchanged:
                insert_span(self._writer, span)
