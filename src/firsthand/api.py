"""The library's front door: one call for each job."""

import datetime
import logging
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from firsthand.base.errors import IncompleteError, SettingError
from firsthand.base.geometry import Side
from firsthand.base.progress import Progress
from firsthand.base.records import Action, Interaction, Object, Place, Recording, Visit
from firsthand.corrections.corrector import Corrector
from firsthand.corrections.marker import Marker
from firsthand.fold.settings import Settings
from firsthand.indexing.outcome import Outcome, left_out
from firsthand.query.names import Reference, checked_hand, clean_tags
from firsthand.query.pictures import identity_picture
from firsthand.query.questions.answers import Answer, Match
from firsthand.query.questions.ask import answer_question, search_matches
from firsthand.query.scope import Date
from firsthand.query.search.matching import Search
from firsthand.query.search.suggestions import Suggestion, suggest_names
from firsthand.query.search.views import CountCallback
from firsthand.query.summary import Summary, summarise
from firsthand.query.timeline import Timeline, read_timeline
from firsthand.steps.learner import Learner, PathLike
from firsthand.store.kinds import OBJECTS, PLACES
from firsthand.store.reader import reading

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector


class Memory(Corrector, Marker, Learner):
    """A memory file. Each call reads it afresh, so there is nothing to close and it may still be growing."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).absolute()
        with reading(Path(path)):
            pass

    def __repr__(self) -> str:
        return f"Memory({str(self.path)!r})"

    def __getstate__(self) -> dict[str, Path]:
        return {"path": self.path}

    @cached_property
    def _search(self) -> Search:
        """Keeps the vectors of the thumbnails from one search to the next."""
        return Search(self.path)

    def ask(
        self,
        question: str,
        *,
        object: Reference | None = None,
        place: Reference | None = None,
        action: str | None = None,
        image: Any = None,
        text: str | None = None,
        hand: Side | None = None,
        at: float | str | datetime.datetime | None = None,
        recording: Reference | Sequence[Reference] | None = None,
        tag: str | Sequence[str] | None = None,
        date: Date | None = None,
        progress: CountCallback = lambda *_: None,
    ) -> Answer:
        """Answer: sequence, after, before, taken, left, last-left, with, where, when, visited, used-at, during, at.

        The subject is an `object` or a `place` (an id or a name), an `action`, `text`, or an `image`: a path, bytes,
        a Pillow image, a `Photo`, a `VideoBox` or a list of those. `at` is seconds, "1:15" or a date and time.
        `date` is a day or "FIRST..LAST". `progress` gets (done, total) while a first search embeds thumbnails.
        """
        return answer_question(
            self._search,
            question,
            object=object,
            place=place,
            action=action,
            image=image,
            text=text,
            hand=hand,
            at=at,
            recording=recording,
            tag=tag,
            date=date,
            progress=progress,
        )

    def search(
        self,
        *,
        image: Any = None,
        text: str | None = None,
        places: bool = False,
        progress: CountCallback = lambda *_: None,
    ) -> list[Match]:
        """The objects, or the places, that match, best first. `image` and `text` are as for `ask`."""
        return search_matches(self._search, PLACES if places else OBJECTS, image, text, progress)

    def suggest_names(self, progress: CountCallback = lambda *_: None) -> list[Suggestion]:
        """Guesses for the objects and places that have no name. Nothing is renamed. It needs the `text` extra."""
        return suggest_names(self._search, progress)

    def recordings(self) -> list[Recording]:
        with reading(self.path) as reader:
            return reader.recordings()

    def interactions(
        self, *, recording: int | None = None, hand: Side | None = None, object: int | None = None
    ) -> list[Interaction]:
        """In order of recording and start."""
        with reading(self.path) as reader:
            return reader.interactions(recording=recording, hand=checked_hand(hand), object=object)

    def visits(self, *, recording: int | None = None, place: int | None = None) -> list[Visit]:
        """In order of recording and start."""
        with reading(self.path) as reader:
            return reader.visits(recording=recording, place=place)

    def actions(self, *, recording: int | None = None, predicted: bool | None = None) -> list[Action]:
        """In order of recording and start."""
        with reading(self.path) as reader:
            return reader.actions(recording=recording, predicted=predicted)

    def objects(self) -> list[Object]:
        with reading(self.path) as reader:
            return reader.objects()

    def places(self) -> list[Place]:
        with reading(self.path) as reader:
            return reader.places()

    def timeline(self) -> Timeline:
        """All six lists above, read at one moment."""
        with reading(self.path) as reader:
            return read_timeline(reader)

    def summary(self) -> Summary:
        return summarise(self.timeline())

    def settings(self) -> Settings:
        with reading(self.path) as reader:
            return reader.settings()

    def object_picture(self, object: int) -> bytes | None:
        """A small JPEG of the object. The video is not needed."""
        with reading(self.path) as reader:
            return identity_picture(reader, OBJECTS, object)

    def place_picture(self, place: int) -> bytes | None:
        """A small JPEG of the place. The video is not needed."""
        with reading(self.path) as reader:
            return identity_picture(reader, PLACES, place)

    def tables(self) -> dict[str, dict[str, list[Any]]]:
        """Each table as columns, ready for `pandas.DataFrame`."""
        from firsthand.exporters.tables import tables

        return tables(self.timeline())

    def export(
        self,
        path: PathLike,
        format: str | None = None,
        *,
        recording: Reference | None = None,
        object: Reference | None = None,
        overwrite: bool = False,
        progress: Callable[[Progress], None] | None = None,
    ) -> list[Path]:
        """Write an export or the report, and return its files. The format follows the suffix unless it is given."""
        from firsthand.exporters.export import export

        return export(
            self.path, Path(path), format, recording=recording, object=object, overwrite=overwrite, progress=progress
        )

    def rebuild(self, settings: Settings | None = None) -> None:
        """Fold the stored observations again, without the videos. Corrections stay, and so do most ids."""
        from firsthand.indexing.run import rebuild_memory

        rebuild_memory(self.path, settings)


def open(path: PathLike) -> Memory:
    """Open an existing memory file."""
    return Memory(path)


def index(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    join: bool = False,
    fps: float | None = None,
    rotate: int = 0,
    mirror: bool = False,
    tags: Iterable[str] = (),
    sample_hz: float | None = None,
    settings: Settings | None = None,
    detector: "Detector | Callable[[], Detector] | None" = None,
    detections: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: Callable[[Progress], None] | None = None,
    report: Callable[[Outcome], None] | None = None,
) -> Memory:
    """Add videos, folders of them or folders of frames to the memory at `output`, which is made if it is missing.

    `join` makes the inputs one recording. `fps` is the frame rate of inputs that carry no times.
    `rotate` (degrees clockwise) and `mirror` are for files that do not say how the camera was mounted.
    `workers` processes, or the Ray cluster at the address `ray`, look at the frames, with the same result.
    `tags`, such as "participant=P01", are added to each recording.
    `sample_hz` (4, or 2 while the hands are steady) and `settings` default to those of an existing memory.
    `detector` may be a function that makes one, to be called only if there is new video.
    `report` gets each input's outcome. Without it, files that were left out are logged as warnings.
    `detections` is a file of another detector's hands and objects, or a folder of such files.

    A video that the memory holds is skipped, and one that was interrupted or has grown is completed.
    If any input fails or is read only in part, the rest are still indexed, and then IncompleteError is raised.
    """
    from firsthand.importers.detections.files import check_detections
    from firsthand.indexing.run import index_inputs
    from firsthand.video.discovery.recordings import find_recordings
    from firsthand.video.frame import Orientation

    paths = [Path(one) for one in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    if not paths:
        raise SettingError("there are no inputs to index")
    discovery = find_recordings(paths, join, has_fps=fps is not None)
    recordings = discovery.recordings
    if detections:
        check_detections(Path(detections), [found.paths[0] for found in recordings])

    def load_detector() -> "Detector":
        from firsthand.perception.detector import Detector

        return detector if isinstance(detector, Detector) else (detector or Detector)()

    outcomes = index_inputs(
        recordings,
        Path(output),
        fps=fps,
        orientation=Orientation(rotate, mirror),
        workers=workers,
        ray=ray,
        tags=clean_tags(tags),
        sample_hz=sample_hz,
        settings=settings,
        load_detector=load_detector,
        check_models=detector is not None and not callable(detector),
        detections=Path(detections) if detections else None,
        progress=progress or (lambda _: None),
    )
    not_recordings = [left_out(files, what) for what, files in discovery.left_out.items()]
    faults = []
    with closing(outcomes):
        for outcome in chain(not_recordings, outcomes):
            if not outcome.ok:
                faults.append(outcome.message)
            if report:
                report(outcome)
            elif outcome.status == "left out":
                logging.getLogger("firsthand").warning("%s", outcome.message)
    if faults:
        raise IncompleteError("; ".join(faults))
    return Memory(output)
