"""Looking at the objects and places of a memory with SigLIP, and keeping the views from which names are guessed."""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from firsthand.base.errors import SettingError
from firsthand.base.names import Spellings, clean_label
from firsthand.base.observation import feature_bytes
from firsthand.query.search.guessing import refresh_guesses
from firsthand.query.search.viewpoints import pictures_of, plan_views
from firsthand.query.search.views import CountCallback
from firsthand.store.guesses import (
    Viewpoint,
    read_study_names,
    replace_study_names,
    save_views,
    unfinished_recordings,
    unviewed,
)
from firsthand.store.kinds import KINDS, OBJECTS, Kind
from firsthand.store.reader import reading
from firsthand.store.writer import writing

if TYPE_CHECKING:
    from firsthand.perception.words import WordEncoder

SAVED_EVERY_S = 15.0
MOST_STUDY_NAMES = 2000  # each takes about 0.1 s, once


class Sighting(NamedTuple):
    """An object or a place in one recording."""

    kind: Kind
    recording: int
    identity: int


SightingViews = dict[Sighting, dict[Viewpoint, bytes]]


@cache
def word_encoder() -> "WordEncoder":
    """Return the model that compares words with pictures, which is loaded on first use."""
    from firsthand.perception.words import WordEncoder

    return WordEncoder()


def name_everything(path: Path, progress: CountCallback) -> None:
    """Take views of each object and place, in each finished recording in which it has none, and guess the names.

    The views of a sighting are saved together and depend on nothing else, so a stopped run can go on later.
    """
    with reading(path) as reader:
        unfinished = unfinished_recordings(reader)
        sightings = [Sighting(kind, *pair) for kind in KINDS.values() for pair in unviewed(reader, kind)]
    waiting = [sighting for sighting in sightings if sighting.recording not in unfinished]

    unsaved: SightingViews = {}
    saved_at = time.monotonic()
    for sighting, views in take_views(path, waiting, progress):
        unsaved[sighting] = views
        if time.monotonic() - saved_at > SAVED_EVERY_S:
            keep_views(path, unsaved)
            unsaved = {}
            saved_at = time.monotonic()
    keep_views(path, unsaved)


def take_views(
    path: Path, sightings: Sequence[Sighting], progress: CountCallback
) -> Iterator[tuple[Sighting, dict[Viewpoint, bytes]]]:
    """Yield each sighting with the vectors of its views. The model is loaded only if there is a picture."""
    for done, sighting in enumerate(sightings):
        with reading(path) as reader:
            planned = plan_views(reader, sighting.kind, sighting.identity, sighting.recording)
            recordings = reader.recordings(sighting.recording)
        pictures = pictures_of(recordings[0], planned) if planned else {}
        if pictures:
            progress(done, len(sightings))
            boxed = pictures.values()
            vectors = word_encoder().embed([view.picture for view in boxed], [view.box for view in boxed])
            yield sighting, dict(zip(pictures, map(feature_bytes, vectors), strict=True))


def keep_views(path: Path, views: SightingViews, wait_s: float = 5.0) -> None:
    """Save views, and the guesses that follow from them."""
    with writing(path, wait_s=wait_s) as writer:
        for sighting, vectors in views.items():
            save_views(writer, sighting.kind, sighting.identity, vectors)
        refresh_guesses(writer)
        writer.commit()


def checked_study_names(names: Iterable[str]) -> list[str]:
    """Return a study's list of names without blanks and repeats. Raise SettingError if it is too long."""
    spellings = Spellings()
    if isinstance(names, str):
        raise SettingError("a vocabulary is a list of names, and not one text")
    cleaned = list(dict.fromkeys(spellings.of(clean_label(name, "name")) for name in names if name.strip()))
    if len(cleaned) > MOST_STUDY_NAMES:
        raise SettingError(f"a list of names can have at most {MOST_STUDY_NAMES}, and this has {len(cleaned)}")
    return cleaned


def set_study_names(path: Path, names: Sequence[str], progress: CountCallback) -> None:
    """Guess objects' names from this list from now on. An empty one brings the everyday names back."""
    with reading(path) as reader:
        vectors = read_study_names(reader, OBJECTS)
    if list(vectors) == list(names):
        return
    for done, name in enumerate(names):
        if name not in vectors:
            progress(done, len(names))
            vectors[name] = feature_bytes(word_encoder().embed_texts([name])[0])
    with writing(path) as writer:
        replace_study_names(writer, OBJECTS, [(name, vectors[name]) for name in names])
        refresh_guesses(writer)
        writer.commit()
