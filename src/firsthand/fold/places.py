"""Algorithm 2, lines 20-29: which place a completed location segment was at."""

from firsthand.base.observation import as_stored
from firsthand.fold.gallery import Gallery
from firsthand.fold.settings import Settings
from firsthand.fold.visits import LocationSegment


class PlaceAssigner:
    """Assigns location segments l_j to the places of a gallery, the paper's instances in L."""

    def __init__(self, places: Gallery, settings: Settings) -> None:
        self._places = places
        self._settings = settings

    def assign(self, segment: LocationSegment) -> int:
        """Store a completed segment under a known place or a new one, and return that place."""
        place = self.likeliest(segment)  # lines 21-24
        if place is None:
            place = self._places.next_id  # line 26
        self._places.add(place, as_stored(segment.feature_sum))  # line 28
        return place

    def likeliest(self, segment: LocationSegment) -> int | None:
        """Return the known place that a segment matches, or None if it needs a new one."""
        feature = as_stored(segment.feature_sum)  # line 21: g(l_j)
        place, similarity = self._places.best(feature)  # line 22: the largest s(l_j, id_i)
        return place if similarity > self._settings.place_similarity else None  # lines 23-24: tau
