"""The tools. An assistant reads their docstrings and the descriptions of their arguments.

No argument is ever opened as a file, and no tool corrects or exports the memory.
"""

from typing import Annotated, Any, Literal, get_args

from mcp.server.mcpserver import Image
from pydantic import Field

from firsthand.api import Memory
from firsthand.base.errors import SettingError
from firsthand.base.geometry import Side
from firsthand.base.spans import grouped
from firsthand.exporters.formats.report.table import figure_rows
from firsthand.mcp.listings import Listings, ListName
from firsthand.mcp.pages import DEFAULT_ROWS, MOST_ROWS, as_text, compact, page_of
from firsthand.query.moments import moment_of
from firsthand.query.names import find
from firsthand.query.pictures import identity_picture, scene_picture
from firsthand.query.questions.answers import Match, Result, Total
from firsthand.query.questions.rules import QUESTIONS
from firsthand.query.search.matching import Search
from firsthand.query.selection import Filters, Selection, select
from firsthand.query.statistics import UsageScope
from firsthand.store.kinds import OBJECTS, PLACES
from firsthand.store.reader import reading

QUESTION_LIST = "; ".join(f"{name}: {question.description}" for name, question in QUESTIONS.items()).replace("--", "")

QuestionArgument = Annotated[str, Field(description=f"A sentence in English, or one of these names. {QUESTION_LIST}.")]
IdOrName = Annotated[int | str | None, Field(description="An id, or a name that a person gave.")]
RecordingsArgument = Annotated[
    int | str | list[int | str] | None, Field(description="Only these recordings, by id or by name.")
]
TagsArgument = Annotated[str | list[str] | None, Field(description="Only recordings with all of these tags.")]
DateArgument = Annotated[str | None, Field(description="Only this day, as 2026-05-01, or 2026-05-01..2026-05-07.")]
OffsetArgument = Annotated[int, Field(ge=0, description="The `next_offset` of the page before.")]
LimitArgument = Annotated[int, Field(ge=1, le=MOST_ROWS, description="The most rows in the page.")]
Measure = Literal["hand", "hands", "idle hand", "object", "place", "action", "move"]


class MemoryTools:
    """Each public method is a tool. Each call reads the memory afresh, so it may still be growing."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def overview(self) -> str:
        """List the memory's recordings, and its most used objects, places and actions. Begin here."""
        listings = Listings(self._select().timeline)
        return as_text({name: listings.page(name, 0, DEFAULT_ROWS) for name in get_args(ListName)})

    def browse(
        self,
        what: ListName,
        recording: RecordingsArgument = None,
        tag: TagsArgument = None,
        date: DateArgument = None,
        offset: OffsetArgument = 0,
        limit: LimitArgument = DEFAULT_ROWS,
    ) -> str:
        """Page through one list of the overview, for the whole memory or for some recordings or days."""
        selection = self._select(recording=recording, tag=tag, date=date)
        return as_text(Listings(selection.timeline).page(what, offset, limit) | _undated(selection.undated))

    def ask(
        self,
        question: QuestionArgument,
        object: IdOrName = None,
        place: IdOrName = None,
        action: Annotated[str | None, Field(description="An action's label.")] = None,
        text: Annotated[str | None, Field(description='Words for a thing or a place, such as "red mug".')] = None,
        hand: Side | None = None,
        at: Annotated[
            float | str | None, Field(description='Seconds into one recording, or a time such as "2026-05-01 14:03".')
        ] = None,
        recording: RecordingsArgument = None,
        tag: TagsArgument = None,
        date: DateArgument = None,
        offset: OffsetArgument = 0,
        limit: LimitArgument = DEFAULT_ROWS,
        totals_offset: OffsetArgument = 0,
    ) -> str:
        """Ask when, where, with what, before or after what a thing was used, or where it was left.

        A sentence names its own subject, and gets a `reply` with how it was read and any doubts. With a name,
        give the subject as `object`, `place`, `action` or `text`. `results` are in order of time, and `totals` are over
        all of them, the longest first. With a subject but no `match`, the memory holds nothing like it.
        """
        answer = self._memory.ask(
            question,
            object=object,
            place=place,
            action=action,
            text=text,
            hand=hand,
            at=at,
            recording=recording,
            tag=tag,
            date=date,
        )
        reply = {
            "question": answer.question,
            "match": compact(_with_guess(answer.match)) if answer.match else None,
            "alternatives": compact([_with_guess(match) for match in answer.alternatives]),
            "results": page_of(answer.results, Result.plain, offset, limit),
            "totals": page_of(answer.totals, _with_guess, totals_offset),
        }
        if answer.reply:
            in_words = answer.reply
            reply |= compact({"read_as": in_words.reading, "reply": in_words.text, "doubts": in_words.doubts})
        return as_text(reply | _undated(answer.undated_recordings))

    def search(
        self,
        text: Annotated[str, Field(description='A name, or a few words such as "red mug".')],
        places: Annotated[bool, Field(description="Search the places, and not the objects.")] = False,
    ) -> str:
        """Find the objects, or the places, that words describe, the best first. No rows means that none does."""
        return as_text(page_of(self._memory.search(text=text, places=places), _with_guess))

    def statistics(
        self,
        measure: Measure = "hand",
        by: UsageScope = "overall",
        recording: RecordingsArgument = None,
        tag: TagsArgument = None,
        date: DateArgument = None,
        offset: OffsetArgument = 0,
        limit: LimitArgument = DEFAULT_ROWS,
    ) -> str:
        """Give counts, times, shares of the seen time, mean lengths and rates: overall, by tag or by recording.

        "idle hand" is the time that each hand was free or out of view.
        "hand" is each hand's holding, "hands" the time with one, both or neither busy, and "move" the way between two
        places. `cut_off` counts holds whose start or end was not seen, and `predicted_s` is a model's part of an
        action's time. Within a group, the most time comes first.
        """
        selection = self._select(recording=recording, tag=tag, date=date)
        selection.check_whole_recordings()
        rows = [row for row in figure_rows(selection.timeline) if row["scope"] == by and row["measure"] == measure]
        groups = grouped(rows, lambda row: (row["group"], row["recording"])).values()
        ranked = [row for group in groups for row in sorted(group, key=lambda row: -row["time_s"])]
        return as_text(page_of(ranked, dict, offset, limit) | _undated(selection.undated))

    def picture(
        self,
        object: IdOrName = None,
        place: IdOrName = None,
        recording: Annotated[int | str | None, Field(description="The recording that `at` is in.")] = None,
        at: Annotated[float | None, Field(description="Seconds, such as a result's `start_s` or `end_s`.")] = None,
    ) -> Image:
        """Show a small picture of an `object`, of a `place`, or of the view near the time `at` in a `recording`."""
        if [object, place, at].count(None) != 2 or (recording is not None and at is None):
            raise SettingError("give one of these: an object, a place, or a time with its recording")
        with reading(self._memory.path) as reader:
            if object is not None:
                jpeg = identity_picture(reader, OBJECTS, find(reader, OBJECTS, object))
            elif place is not None:
                jpeg = identity_picture(reader, PLACES, find(reader, PLACES, place))
            else:
                chosen, time_s = moment_of(reader.recordings(), recording, at)
                jpeg = scene_picture(reader, chosen.id, time_s)
        if not jpeg:
            raise SettingError("the memory keeps no picture of that")
        return Image(data=jpeg, format="jpeg")

    def _select(self, **filters: Any) -> Selection:
        return select(Search(self._memory.path), Filters(**filters))


def _with_guess(found: Match | Total) -> dict[str, Any]:
    return found.plain() | {"guessed_label": found.guess}


def _undated(recording_ids: list[int]) -> dict[str, Any]:
    return {"undated_recordings": compact(recording_ids)} if recording_ids else {}
