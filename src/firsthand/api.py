"""The library's interface: `index`, `open`, and `Memory` with all its methods.

The methods find what the user named and call the package that does the work. Imports inside functions keep torch and
the video decoder from being loaded by a program that only reads a memory.
"""

import datetime
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from firsthand.base.errors import IncompleteError, MemoryFileError, ModelError, SettingError
from firsthand.base.geometry import Side
from firsthand.base.outputs import check_output
from firsthand.base.progress import Progress
from firsthand.base.records import Action, Interaction, Object, Place, Recording, Visit
from firsthand.base.spans import Interval
from firsthand.base.times import wall_clock
from firsthand.corrections.actions import add_action, change_action, delete_action, find_action, import_actions
from firsthand.corrections.checking import check_spans, check_time
from firsthand.corrections.forgetting import forget_recording, forget_time
from firsthand.corrections.identities import delete_identity, merge_identities, rename_identity, split_spans
from firsthand.corrections.importing.changes import ImportedChanges
from firsthand.corrections.journal import undo_latest
from firsthand.corrections.spans import add_span, adjust_span, cut_span, delete_span, find_span
from firsthand.corrections.times import checked_times
from firsthand.exporters.episodes.options import EpisodeOptions
from firsthand.fold.settings import Settings
from firsthand.indexing.outcome import Outcome, left_out, names_left_out
from firsthand.indexing.scratch import delete_scratch
from firsthand.perception.models import without_downloads
from firsthand.query.names import (
    Reference,
    checked_hand,
    clean_coder,
    clean_name,
    clean_tags,
    find,
    find_recording,
    find_tracks,
)
from firsthand.query.pictures import identity_picture
from firsthand.query.questions.answers import Answer, Match
from firsthand.query.questions.ask import search_matches
from firsthand.query.sampling import SampleWindow, draw_sample, sample_windows
from firsthand.query.scope import Date
from firsthand.query.search.guessing import refresh_guesses
from firsthand.query.search.matching import Search
from firsthand.query.search.naming import checked_study_names, name_everything, set_study_names
from firsthand.query.search.suggestions import Suggestion, suggest_names
from firsthand.query.search.views import CountCallback
from firsthand.query.selection import GivenTime
from firsthand.query.sentences.ask import answer_question_or_sentence
from firsthand.query.summary import Summary, summarise
from firsthand.query.timeline import Timeline, read_timeline
from firsthand.store.correction_log import read_summaries
from firsthand.store.guesses import has_views
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.reader import reading
from firsthand.store.sample import read_sample, replace_sample
from firsthand.store.writer import Writer, correcting, writing

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector

PathLike = str | os.PathLike[str]
PathOrPaths = PathLike | Iterable[PathLike]
Value = TypeVar("Value")


def _no_progress(*_: object) -> None:
    pass


class Memory:
    """A memory file: what was held, when and where, in one or more recordings.

    Each call reads the file afresh, so there is nothing to close, and the file may still be growing. Times are seconds
    from the start of a recording. Where an argument is a `Reference`, an object or a place is given by its id or its
    name, and a recording by its id or the name of one of its files. A correction is made whole or not at all.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).absolute()
        with reading(Path(path)):  # raises MemoryFileError now, and not at the first call
            pass

    def __repr__(self) -> str:
        return f"Memory({str(self.path)!r})"

    def __getstate__(self) -> dict[str, Path]:
        return {"path": self.path}

    # Reading

    def recordings(self) -> list[Recording]:
        """Return the recordings, in the order in which they were indexed."""
        with reading(self.path) as reader:
            return reader.recordings()

    def interactions(
        self, *, recording: int | None = None, hand: Side | None = None, object: int | None = None
    ) -> list[Interaction]:
        """Return the spans in which a hand held an object, in order of recording and start.

        `recording` and `object` are ids, and `hand` is "left" or "right". Each keeps only its own interactions.
        """
        with reading(self.path) as reader:
            return reader.interactions(recording=recording, hand=checked_hand(hand), object=object)

    def visits(self, *, recording: int | None = None, place: int | None = None) -> list[Visit]:
        """Return the spans spent at a place, in order of recording and start. `recording` and `place` are ids."""
        with reading(self.path) as reader:
            return reader.visits(recording=recording, place=place)

    def actions(self, *, recording: int | None = None, predicted: bool | None = None) -> list[Action]:
        """Return the actions, in order of recording and start.

        `recording` is an id. `predicted=True` keeps those of a model, and `predicted=False` those of a person.
        """
        with reading(self.path) as reader:
            return reader.actions(recording=recording, predicted=predicted)

    def objects(self) -> list[Object]:
        """Return the objects that were held, in order of id."""
        with reading(self.path) as reader:
            return reader.objects()

    def places(self) -> list[Place]:
        """Return the places that were visited, in order of id."""
        with reading(self.path) as reader:
            return reader.places()

    def timeline(self) -> Timeline:
        """Return the recordings, interactions, visits, actions, objects and places, all read at one moment."""
        with reading(self.path) as reader:
            return read_timeline(reader)

    def summary(self) -> Summary:
        """Return the totals for each hand, object and place, as `firsthand show` prints them."""
        return summarise(self.timeline())

    def settings(self) -> Settings:
        """Return the settings with which the interactions, visits, objects and places were found."""
        with reading(self.path) as reader:
            return reader.settings()

    def object_picture(self, object: int) -> bytes | None:
        """Return a small JPEG of the object with this id, or None if there is none. The video is not needed."""
        with reading(self.path) as reader:
            return identity_picture(reader, OBJECTS, object)

    def place_picture(self, place: int) -> bytes | None:
        """Return a small JPEG of the place with this id, or None if there is none. The video is not needed."""
        with reading(self.path) as reader:
            return identity_picture(reader, PLACES, place)

    # Asking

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
        progress: CountCallback = _no_progress,
    ) -> Answer:
        """Answer one of the questions that `firsthand ask --help` lists, such as "last-left", or a sentence.

        A sentence, such as "Where did I leave the mug?", gives the answer of the question that it is read as, with a
        `reply` in words. One that is not understood raises SettingError.

        The subject is an `object`, a `place`, an `action`'s label, `text` that describes a thing, or an `image` of it:
        a path, bytes, a Pillow image, a `Photo`, a `VideoBox` or a list of those. `at` is seconds, "1:15" or a date and
        time. `hand`, `recording`, `tag`, `date` (a day, or "FIRST..LAST") and a `place` beside another subject narrow
        the answer. `progress` is called with (done, total)
        while the first search by photo or words reads the memory's pictures.
        """
        return answer_question_or_sentence(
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
        progress: CountCallback = _no_progress,
    ) -> list[Match]:
        """Return the objects, or the places, that match `image` or `text`, best first. Both are as for `ask`."""
        return search_matches(self._search, PLACES if places else OBJECTS, image, text, progress)

    def suggest_names(self, progress: CountCallback = _no_progress) -> list[Suggestion]:
        """Return the guesses that are sure enough, for objects and places that have no name. Nothing is renamed."""
        return suggest_names(self._search, progress)

    def guess_names(self, vocabulary: Iterable[str] | None = None, progress: CountCallback = _no_progress) -> None:
        """Give `guesses` to the objects and places that lack them, and prepare the searches, as `index` does.

        It looks at the videos or, where they are gone, at the stored pictures. `vocabulary` is a study's own list of
        objects, from which alone their names are guessed from now on. An empty one brings the everyday names back.
        """
        if vocabulary is not None:
            set_study_names(self.path, checked_study_names(vocabulary), progress)
        with without_downloads(), suppress(ModelError):  # the backbone may have been given as a folder
            self._search.prepare_photos(progress)
        name_everything(self.path, progress)

    # Correcting objects, places, interactions and visits

    def rename(self, name: str | None, *, object: Reference | None = None, place: Reference | None = None) -> None:
        """Name an object or a place. None, or an empty name, takes its name away."""
        kind, reference = _exactly_one(object=object, place=place)
        with self._transaction() as writer:
            rename_identity(writer, kind, find(writer, kind, reference), clean_name(name))

    def merge(self, *, objects: Sequence[Reference] | None = None, places: Sequence[Reference] | None = None) -> int:
        """Make several objects, or places, one. It gets the first id and the first name among them. Return that id."""
        kind, references = _exactly_one(objects=objects, places=places)
        with self._transaction() as writer:
            identities = [find(writer, kind, reference) for reference in references]
            merge_identities(writer, kind, identities)
        return identities[0]

    def split(
        self,
        *,
        interactions: Sequence[int] | None = None,
        visits: Sequence[int] | None = None,
        to: Reference | None = None,
    ) -> int:
        """Give the interactions, or the visits, to a new object or place, or `to` a known one. Return its id."""
        kind, span_ids = _exactly_one(interactions=interactions, visits=visits)
        with self._transaction() as writer:
            identity = None if to is None else find(writer, kind, to)
            spans = [find_span(writer, kind, span_id) for span_id in span_ids]
            return split_spans(writer, kind, spans, identity)

    def adjust(
        self,
        *,
        interaction: int | None = None,
        visit: int | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
        hand: Side | None = None,
    ) -> None:
        """Move the start or the end of an interaction or a visit, or give an interaction to the other hand."""
        kind, span_id = _exactly_one(interaction=interaction, visit=visit)
        if kind is PLACES and hand:
            raise SettingError("a visit has no hand")
        if start_s is None and end_s is None and hand is None:
            raise SettingError("give a start, an end or a hand")
        with self._transaction() as writer:
            adjust_span(writer, find_span(writer, kind, span_id), start_s, end_s, checked_hand(hand))

    def cut(self, at_s: float, *, interaction: int | None = None, visit: int | None = None) -> int:
        """Cut an interaction or a visit in two at a time. Return the id of the second part."""
        kind, span_id = _exactly_one(interaction=interaction, visit=visit)
        with self._transaction() as writer:
            return cut_span(writer, find_span(writer, kind, span_id), at_s)

    def add(
        self,
        recording: Reference,
        start_s: float,
        end_s: float,
        *,
        hand: Side | None = None,
        to: Reference | None = None,
        name: str | None = None,
    ) -> int:
        """Add an interaction or, with no `hand`, a visit. Return its id.

        It belongs `to` a known object or place, or else to a new one, which may get a `name`.
        """
        kind = OBJECTS if checked_hand(hand) else PLACES
        if to is not None and name:
            raise SettingError(f"give a known {kind.identity} or a name for a new one, not both")
        with self._transaction() as writer:
            recording_id = find_recording(writer.recordings(), recording).id
            identity = None if to is None else find(writer, kind, to)
            return add_span(writer, recording_id, hand or "place", start_s, end_s, identity, clean_name(name))

    def delete(
        self,
        *,
        object: Reference | None = None,
        place: Reference | None = None,
        interaction: int | None = None,
        visit: int | None = None,
    ) -> None:
        """Delete one interaction or visit, or an object with all its interactions, or a place with all its visits."""
        kind, reference = _exactly_one(object=object, place=place, interaction=interaction, visit=visit)
        span_id = interaction if kind is OBJECTS else visit
        with self._transaction() as writer:
            if span_id is None:
                delete_identity(writer, kind, find(writer, kind, reference))
            else:
                delete_span(writer, find_span(writer, kind, span_id))

    def check(
        self,
        *,
        interactions: Sequence[int] = (),
        visits: Sequence[int] = (),
        actions: Sequence[int] = (),
        recording: Reference | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
        tracks: str | Sequence[str] | None = None,
        coder: str | None = None,
    ) -> None:
        """Say that some spans, by id, or else a time of a `recording`, are right as they are. No rebuild changes them.

        The time is by default the whole recording, on all `tracks`: "left", "right", "place" and "action". Its empty
        time is checked, and so is every span that reaches into it. The `coder`'s name is kept with the time.
        """
        if bool(interactions or visits or actions) == (recording is not None):
            raise SettingError("give interactions, visits or actions to check, or else a recording")
        if recording is None and (start_s, end_s, tracks) != (None, None, None):
            raise SettingError("a start, an end and tracks go with a recording")
        with self._transaction() as writer:
            if recording is None:
                spans = [find_span(writer, OBJECTS, id) for id in interactions]
                spans += [find_span(writer, PLACES, id) for id in visits]
                check_spans(writer, [*spans, *(find_action(writer, id) for id in actions)], clean_coder(coder))
                return
            found = find_recording(writer.recordings(), recording)
            time = Interval(*checked_times(found, start_s or 0.0, found.duration_s if end_s is None else end_s))
            check_time(writer, found.id, time, find_tracks(tracks), clean_coder(coder))

    def import_coding(self, files: PathOrPaths, *, coder: str | None = None, as_is: bool = False) -> ImportedChanges:
        """Take over what a person changed in ELAN, BORIS or CSV exports, as one correction, and say what that was.

        What they changed or added is checked. An edit of something that was corrected in the memory after the export is
        left out, and listed among the `conflicts`. With `as_is`, all in which a file differs from the memory counts.
        """
        from firsthand.corrections.importing.merging import import_coding
        from firsthand.importers.labels.coding import read_coding
        from firsthand.query.label_videos import label_videos

        videos = label_videos(self.recordings())
        codings = [read_coding(path, videos) for path in dict.fromkeys(_paths(files))]
        with self._transaction() as writer:
            return import_coding(writer, codings, clean_coder(coder), as_is)

    def draw_sample(self, windows: int = 60, window_s: float = 10.0, *, seed: int = 0) -> list[SampleWindow]:
        """Draw random windows of time, in place of any earlier sample. Once they are checked, the report has estimates.

        Draw before you correct the windows, and check them in the order returned.
        """
        with self._transaction() as writer:
            replace_sample(writer, draw_sample(read_timeline(writer), windows, window_s, seed))
        return self.sample()

    def sample(self) -> list[SampleWindow]:
        """Return the windows of the random sample, in the order in which they were drawn."""
        with reading(self.path) as reader:
            return [window for _, window in sample_windows(read_timeline(reader), read_sample(reader))]

    def undo(self) -> str | None:
        """Take back the latest correction, to actions too. Return what it was, or None if there is none."""
        with self._transaction() as writer:
            return undo_latest(writer)

    def corrections(self) -> list[str]:
        """Return a few words on each correction that has been made, oldest first."""
        with reading(self.path) as reader:
            return read_summaries(reader)

    # Labelling actions

    def add_action(self, recording: Reference, start_s: float, end_s: float, label: str) -> int:
        """Label a span as an action, and return its id. Actions that overlap it are shortened, split or removed."""
        with self._transaction() as writer:
            return add_action(writer, find_recording(writer.recordings(), recording), start_s, end_s, label)

    def change_action(
        self, action: int, *, start_s: float | None = None, end_s: float | None = None, label: str | None = None
    ) -> None:
        """Change an action's start, end or label. It then counts as a person's, even if nothing was changed."""
        with self._transaction() as writer:
            change_action(writer, action, start_s, end_s, label)

    def delete_action(self, action: int) -> None:
        """Delete the action with this id."""
        with self._transaction() as writer:
            delete_action(writer, action)

    def import_actions(self, labels: PathOrPaths | None, tier: str | None = None) -> int:
        """Store the actions of one or more label files, as one correction. Return how many there were.

        `tier` is the tier, category or subject in the files that has the actions.
        """
        actions = self._read_labels(_paths(labels), tier)
        with self._transaction() as writer:
            import_actions(writer, actions)
        return len(actions)

    # Action models and anticipation. The results are the plain data that the commands print as JSON.

    def train_actions(
        self,
        task: str,
        output: PathLike,
        labels: PathOrPaths | None = None,
        *,
        tier: str | None = None,
        modalities: Sequence[str] | None = None,
        group_by: str | None = None,
        overwrite: bool = False,
        progress: Callable[[str, float, float], None] = _no_progress,
        **options: Any,
    ) -> dict[str, Any]:
        """Train a model for the task "segment", "recognise", "next" or "dense", and save it at `output`.

        It learns from the label files `labels` (see `import_actions`), and from the actions that a person has labelled
        in the memory. With neither, "next" learns which object is picked up next. `modalities` are some of "scene",
        "hands" and "place". `group_by` is the key of the tag that names the person, so that nobody is both trained and
        scored on. `overwrite` allows replacing a file that firsthand did not write, but never a label file or a video.
        `progress` is called with (stage, done, total), and `options` are those of `firsthand.actions.train`.

        The result has `task`, `input`, `segments` (their number), and either the figures `held_out` or a `caveat`.
        """
        label_files = _paths(labels)
        footage = [Path(file) for recording in self.recordings() for file in recording.files]
        inputs = [self.path, *label_files, *footage]
        check_output(Path(output), overwrite=overwrite, inputs=inputs)
        from_files = self._read_labels(label_files, tier)
        if task == "next" and not from_files and not self.actions(predicted=False):
            return self._train_next_object(Path(output), overwrite, inputs)

        from firsthand.steps.training import train_on_memory

        return train_on_memory(
            self.path,
            task,
            Path(output),
            from_files,
            modalities=modalities,
            group_by=group_by,
            progress=progress,
            overwrite=overwrite,
            inputs=inputs,
            options=options,
        )

    def predict_actions(
        self,
        model: PathLike,
        *,
        recording: Reference | None = None,
        at: float | str | None = None,
        horizon_s: float | None = None,
        labels: PathOrPaths | None = None,
        tier: str | None = None,
        store: bool = True,
        progress: Callable[[str, float, float], None] = _no_progress,
    ) -> dict[str, Any]:
        """Use the model in a file, for the task that it was trained for.

        "segment" returns the `segments` of one `recording` or of all, and "recognise" names the segments of `labels`,
        or else those in the memory. With `store`, they replace the earlier predictions. "next" returns the likeliest
        `next` actions after the time `at`, by default the end, and "dense" the `segments` of the `horizon_s` seconds
        after it. `progress` is called with (stage, done, total).
        """
        from firsthand.next_object.anticipation import anticipate
        from firsthand.next_object.routine import routine_weights

        weights = routine_weights(Path(model))
        if weights is not None:
            return anticipate(self.path, recording, at, weights)

        from firsthand.actions import load
        from firsthand.steps.prediction import anticipate_actions, label_recordings

        loaded = load(Path(model))
        from_files = self._read_labels(_paths(labels), tier)
        if loaded.settings.anticipates:
            return anticipate_actions(loaded, self.path, from_files, recording=recording, at=at, horizon_s=horizon_s)
        return label_recordings(
            loaded, self.path, from_files, recording=recording, at=at, store=store, progress=progress
        )

    def evaluate_actions(
        self, model: PathLike, labels: PathOrPaths | None = None, *, tier: str | None = None
    ) -> dict[str, Any]:
        """Return the figures of the model in a file, against `labels` or else the actions that a person labelled."""
        from firsthand.actions import load
        from firsthand.steps.training import score_on_memory

        return score_on_memory(load(Path(model)), self.path, self._read_labels(_paths(labels), tier))

    def anticipate(self, recording: Reference | None = None, at: float | str | None = None) -> dict[str, Any]:
        """Return the objects that are likeliest to be picked up `next`, and where. It needs no model and no labels.

        It uses only what happened before the time `at`, which is by default the end of the latest recording.
        """
        from firsthand.next_object.anticipation import anticipate

        return anticipate(self.path, recording, at)

    # Changing recordings and settings. `undo` does not take these back.

    def set_tags(self, recording: Reference, tags: Sequence[str]) -> None:
        """Replace a recording's tags, such as "participant=P01"."""
        with self._transaction() as writer:
            recording_id = find_recording(writer.recordings(), recording).id
            writer.set_tags(recording_id, clean_tags(tags))

    def set_start(self, recording: Reference, started_at: datetime.datetime | str | None) -> None:
        """Say when a recording began, where the camera's clock was wrong or silent. None goes back to the file's."""
        with self._transaction() as writer:
            recording_id = find_recording(writer.recordings(), recording).id
            writer.set_start(recording_id, wall_clock(started_at) if started_at else None)

    def delete_recording(self, recording: Reference) -> None:
        """Remove all that the memory holds of a recording, pictures included, for good. The video stays."""
        with writing(self.path) as writer:
            forget_recording(writer, find_recording(writer.recordings(), recording).id)
            delete_scratch(self.path)  # an interrupted rebuild may have pictures of it
            refresh_guesses(writer)
            writer.shrink()

    def forget(self, recording: Reference, start_s: float, end_s: float) -> None:
        """Remove all that the memory holds of a time in a recording, for good. The video stays.

        The time becomes a gap, and what crosses it is cut. No rebuild, indexing or undo brings it back, and it is black
        and silent in the viewer and in every export.
        """
        with writing(self.path) as writer:
            forget_time(writer, find_recording(writer.recordings(), recording), start_s, end_s)
            delete_scratch(self.path)
            refresh_guesses(writer)
            writer.shrink()

    def rebuild(
        self,
        settings: Settings | None = None,
        *,
        from_video: bool = False,
        detector: "Detector | Callable[[], Detector] | None" = None,
        sample_hz: float | None = None,
        workers: int | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> None:
        """Find the interactions, visits, objects and places again, with other `settings` or with the memory's.

        It works from the stored observations, so the videos are not needed. Corrections stay, and so do most ids.

        With `from_video`, it first looks at every video again; the other arguments are for that, and as for `index`.
        The memory changes only once all are done, and after an interruption the same call goes on where it stopped.
        A warning is logged if action models must be trained again.
        """
        from firsthand.indexing.from_video import rebuild_from_video
        from firsthand.indexing.run import rebuild_memory

        with reading(self.path) as reader:
            had_guesses = has_views(reader)
        if not from_video:
            if any(argument is not None for argument in (detector, sample_hz, workers)):
                raise SettingError("other models, a sample rate and workers apply only to a rebuild --from-video")
            rebuild_memory(self.path, settings)
            self._guess_names_again(had_guesses)
            return
        has_new_features = rebuild_from_video(
            self.path,
            settings=settings,
            sample_hz=sample_hz,
            load_detector=partial(_load_detector, detector),
            workers=workers,
            progress=progress or _no_progress,
        )
        if has_new_features:
            message = "%s: its features have changed, so train again any action model that was trained on the old ones"
            logging.getLogger("firsthand").warning(message, self.path)
        self._guess_names_again(had_guesses)

    # Exporting

    def tables(self) -> dict[str, dict[str, list[Any]]]:
        """Return each table by its name, as columns that are ready for `pandas.DataFrame`."""
        from firsthand.exporters.tables import tables

        return tables(self.timeline())

    def export(
        self,
        path: PathLike,
        format: str | None = None,
        *,
        recording: Reference | Sequence[Reference] | None = None,
        tag: str | Sequence[str] | None = None,
        date: Date | None = None,
        start: GivenTime | None = None,
        end: GivenTime | None = None,
        at: GivenTime | None = None,
        place: Reference | None = None,
        action: str | None = None,
        hand: Side | None = None,
        object: Reference | None = None,
        text: str | None = None,
        image: Any = None,
        checked: bool = False,
        episodes: EpisodeOptions | None = None,
        anonymous: bool = False,
        overwrite: bool = False,
        progress: Callable[[Progress], None] | None = None,
    ) -> list[Path]:
        """Write the memory in one of the formats that `firsthand export --help` lists, and return the files written.

        The format follows the suffix of `path` unless it is given. The filters are given as for `ask`, and one that
        the format cannot honour is refused. `recording`, `tag` and `date` choose recordings. `start` and `end`, `at`,
        `place` and `action` keep what overlaps that time. `hand`, and one of `object`, `text` and `image`, narrow the
        interactions. `episodes` is for the format "lerobot". `overwrite` allows replacing a file that firsthand did
        not write, or that has changed since. `anonymous` leaves out pictures, paths, file names, the memory's name and
        clock times, and refuses the formats that are video. `checked` keeps only what a person has checked.
        """
        from firsthand.exporters.export import export

        return export(
            self.path,
            Path(path),
            format,
            recording=recording,
            tag=tag,
            date=date,
            start=start,
            end=end,
            at=at,
            place=place,
            action=action,
            hand=hand,
            object=object,
            text=text,
            image=image,
            checked=checked or None,
            episodes=episodes,
            anonymous=anonymous,
            overwrite=overwrite,
            progress=progress,
        )

    @cached_property
    def _search(self) -> Search:
        """Keeps the vectors of the thumbnails from one search to the next."""
        return Search(self.path)

    @contextmanager
    def _transaction(self) -> Iterator[Writer]:
        with correcting(self.path) as writer:
            yield writer
            refresh_guesses(writer)

    def _guess_names_again(self, had_guesses: bool) -> None:
        """Look at what a rebuild has newly found, if the memory had guesses and the model is on this computer."""
        if had_guesses:
            with without_downloads(), suppress(ModelError):
                self.guess_names()

    def _read_labels(self, files: Sequence[Path], tier: str | None) -> list[Action]:
        from firsthand.steps.labels import read_label_files

        return read_label_files(self.path, files, tier)

    def _train_next_object(self, output: Path, overwrite: bool, inputs: Sequence[Path]) -> dict[str, Any]:
        from firsthand.next_object.routine import train_routine

        count, figures = train_routine(self.path, output, overwrite=overwrite, inputs=inputs)
        caveat = None if figures else f"{count} pick-ups are too few to judge the model by"
        return {"task": "next", "input": "objects", "segments": count, "held_out": figures, "caveat": caveat}


def open(path: PathLike) -> Memory:
    """Open an existing memory file. Raise MemoryFileError if it is missing, damaged or no memory."""
    return Memory(path)


def index(
    inputs: PathOrPaths,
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
    names: bool | None = None,
    vocabulary: Iterable[str] | None = None,
    progress: Callable[[Progress], None] | None = None,
    naming_progress: CountCallback = _no_progress,
    report: Callable[[Outcome], None] | None = None,
) -> Memory:
    """Add videos, folders of them or folders of frames to the memory at `output`, which is made if it is missing.

    A video that the memory holds is skipped, and one that was interrupted or has grown is completed.

    Args:
        join: Make the inputs, in the order given, one recording.
        fps: The frame rate of inputs that carry no times.
        rotate: Degrees to turn the picture clockwise, for files that do not say how the camera was mounted.
        mirror: The video is mirrored, so that left and right are swapped.
        tags: Added to each recording, such as "participant=P01".
        sample_hz: Frames to analyse in each second. Default: the memory's, or 4, with 2 while the hands are steady.
        settings: How interactions, visits, objects and places are found. Default: the memory's.
        detector: A `Detector`, or a function that makes one, which is called only if there is new video.
        detections: A file of another detector's hands and objects, or a folder of such files.
        workers: The number of processes that analyse the frames. The result is the same for any number.
        ray: The address of a Ray cluster to use for that, or "local".
        names: Whether to end with `Memory.guess_names`. Default: yes, unless FIRSTHAND_NO_NAMES is set. If its model
            cannot be had, the names are reported as left out.
        vocabulary: A study's own list of objects, as for `Memory.guess_names`.
        progress: Called with a `Progress` for each sampled frame.
        naming_progress: Called with (done, total) while names are guessed.
        report: Called with each input's `Outcome`. Without it, files that were left out are logged as warnings.

    Raises:
        IncompleteError: An input failed or was read only in part. The others have been indexed.
    """
    from firsthand.importers.detections.files import check_detections
    from firsthand.indexing.run import index_inputs
    from firsthand.video.discovery.recordings import find_recordings
    from firsthand.video.frame import Orientation

    paths = _paths(inputs)
    if not paths:
        raise SettingError("there are no inputs to index")
    if names is None:
        names = vocabulary is not None or not os.environ.get("FIRSTHAND_NO_NAMES")
    if vocabulary is not None:
        if not names:
            raise SettingError("a vocabulary is of no use without names")
        vocabulary = checked_study_names(vocabulary)
    discovery = find_recordings(paths, join, has_fps=fps is not None)
    if detections:
        check_detections(Path(detections), [recording.paths[0] for recording in discovery.recordings])

    outcomes = index_inputs(
        discovery.recordings,
        Path(output),
        fps=fps,
        orientation=Orientation(rotate, mirror),
        workers=workers,
        ray=ray,
        tags=clean_tags(tags),
        sample_hz=sample_hz,
        settings=settings,
        load_detector=partial(_load_detector, detector),
        check_models=detector is not None and not callable(detector),
        detections=Path(detections) if detections else None,
        progress=progress or _no_progress,
    )
    not_recordings = [left_out(files, what) for what, files in discovery.left_out.items()]
    report = report or _log_if_left_out
    faults = []
    with closing(outcomes):
        for outcome in chain(not_recordings, outcomes):
            report(outcome)
            if not outcome.ok:
                faults.append(outcome.message)
    if names and Path(output).exists():
        try:
            Memory(output).guess_names(vocabulary, naming_progress)
        except (ModelError, MemoryFileError) as error:
            report(names_left_out(Path(output), error))
    if faults:
        raise IncompleteError("; ".join(faults))
    return Memory(output)


def _load_detector(detector: "Detector | Callable[[], Detector] | None") -> "Detector":
    from firsthand.perception.detector import Detector

    if isinstance(detector, Detector):
        return detector
    return detector() if detector else Detector()


def _log_if_left_out(outcome: Outcome) -> None:
    if outcome.status == "left out":
        logging.getLogger("firsthand").warning("%s", outcome.message)


def _paths(paths: PathOrPaths | None) -> list[Path]:
    if isinstance(paths, str | os.PathLike):
        return [Path(paths)]
    return [] if paths is None else [Path(path) for path in paths]


def _exactly_one(**arguments: Value | None) -> tuple[Kind, Value]:
    """Return whether the argument that was given is about objects or places, and its value."""
    given = [(name, value) for name, value in arguments.items() if value is not None]
    if len(given) != 1:
        raise SettingError(f"give exactly one of {', '.join(arguments)}")
    name, value = given[0]
    kind = OBJECTS if name.startswith(("object", "interaction")) else PLACES
    return kind, value
