"""The totals of every object and place at once, as the viewer's galleries show them."""

from typing import NamedTuple

from firsthand.store.kinds import Kind
from firsthand.store.reader import Reader


class GalleryRow(NamedTuple):
    """An object with the totals of its interactions, or a place with those of its visits."""

    id: int
    name: str | None
    span_count: int
    covered_s: float  # to a tenth of a second; time in both hands counts once
    recordings: str  # the ids of the recordings that it appears in, with commas between


def gallery_rows(reader: Reader, kind: Kind) -> list[GalleryRow]:
    """Return a row for each object or each place, the longest in use first."""
    # A span that begins inside an earlier one, as with both hands, adds only what it reaches further.
    query = f"""
        SELECT owner, name, count(*),
               round(sum(max(0, end_s - max(start_s, coalesce(reached_s, 0)))), 1) AS covered_s,
               group_concat(DISTINCT recording)
        FROM (
            SELECT {kind.identity} AS owner, recording, start_s, end_s, max(end_s) OVER earlier AS reached_s
            FROM {kind.spans}
            WINDOW earlier AS (
                PARTITION BY {kind.identity}, recording ORDER BY start_s
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            )
        )
        JOIN {kind.identities} ON id = owner
        GROUP BY owner
        ORDER BY covered_s DESC
    """
    return [GalleryRow(*row) for row in reader.execute(query)]
