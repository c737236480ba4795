"""Putting an answer into words: how the sentence was read, what was found, and what is in doubt."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from firsthand.base.records import DOUBTFUL_BELOW, Recording
from firsthand.base.spans import covered_s
from firsthand.query.questions.answers import Answer, Reply, Result
from firsthand.query.sentences.reading import Interpretation
from firsthand.query.times import clock
from firsthand.query.wall_clock import WallClock

MOST_LISTED = 5
PUT_DOWNS = ("left", "last-left")
# How the questions that are answered by a list of things begin their reply.
LIST_OPENINGS = {
    "sequence": "You used",
    "after": "After {} came",
    "before": "Before {} came",
    "with": "With {} you used",
    "used-at": "At {} you used",
    "during": "During {} you used",
}


def reply_to(read: Interpretation, answer: Answer, recordings: Sequence[Recording]) -> Reply:
    """Return the reply to a sentence that was read so, and got that answer."""
    lead = _leading_result(read, answer)
    if lead is None:
        text = _nothing_found(read, answer)
    else:
        text = _found(read, answer, lead, _moment(answer.question, lead, len(recordings) > 1))
    return Reply(_reading(read), text, list(_doubts(read, answer, lead, recordings)), lead)


def _reading(read: Interpretation) -> str:
    parts = [read.question]
    parts += [f'{named.role} "{named.name}"' for named in (read.subject, read.place) if named]
    for name, value in read.filters.items():
        parts.append(f"{name} {clock(value) if isinstance(value, float) else value}")
    return ", ".join(parts)


def _leading_result(read: Interpretation, answer: Answer) -> Result | None:
    """Return the result that the reply speaks of first: the latest, unless the sentence or a list wants another."""
    results = answer.results
    if read.focus == "most" and answer.totals:
        top = answer.totals[0]
        results = [result for result in results if getattr(result, top.kind) == top.id]
    if not results:
        return None
    is_list = answer.question in (*LIST_OPENINGS, "at")
    return results[0] if read.focus == "first" or (is_list and read.focus != "last") else results[-1]


def _nothing_found(read: Interpretation, answer: Answer) -> str:
    if read.subject and read.subject.role != "action" and answer.match is None:
        return f'The memory has no {read.subject.role} like "{read.subject.name}".'
    return "Nothing like that was recorded."


def _found(read: Interpretation, answer: Answer, lead: Result, moment: str) -> str:
    question = answer.question
    subject = _called(read.subject.role, read.subject.name) if read.subject else ""
    if question == "at":
        return _scene(answer.results)
    if question in LIST_OPENINGS:
        opening = LIST_OPENINGS[question].format(subject)
        return _things(read, answer, lead, opening, f"{moment}{_at_place(lead)}")
    if question == "taken" or question in PUT_DOWNS:
        return _edge(read, answer, lead, subject, moment)

    count = len(answer.results)
    in_all = f"{_times(count)}, for {_length(covered_s(answer.results))} in all"
    which = "It began" if count == 1 else f"The {'first' if read.focus == 'first' else 'last'} time began"
    if question == "where":
        places = _listed(
            [f"{_called('place', total.shown_name)} ({_length(total.seconds)})" for total in answer.totals]
        )
        return f"You used {subject} at {places}. {which} {moment}{_at_place(lead)}."
    if lead.interaction:
        return f"You held {subject} {in_all}. {which} {moment}{_at_place(lead)}, in the {lead.hand} hand."
    return f"You {'did' if lead.action else 'were at'} {subject} {in_all}. {which} {moment}."


def _edge(read: Interpretation, answer: Answer, lead: Result, subject: str, moment: str) -> str:
    """Describe a pick-up or a put-down. One that was not seen is not claimed."""
    is_pick_up = answer.question == "taken"
    verb = "picked up" if is_pick_up else "put down"
    is_seen = [result.start_seen if is_pick_up else result.end_seen for result in answer.results]
    place = _at_place(lead) or ", at a place that is not known"
    if is_seen[answer.results.index(lead)]:
        which = {"first": "first ", "most": "mostly "}.get(read.focus or "", "last ")
        text = f"You {which}{verb} {subject}{place}, {'most recently ' if read.focus == 'most' else ''}{moment}."
    else:
        text = f"You were {'first' if is_pick_up else 'last'} seen holding {subject}{place}, {moment}."
    if len(is_seen) > 1 or read.focus == "often":
        text += f" It was seen to be {verb} {_times(sum(map(bool, is_seen)))}."
    return text


def _things(read: Interpretation, answer: Answer, lead: Result, opening: str, moment: str) -> str:
    if read.focus == "most" and answer.totals:
        top = answer.totals[0]
        name = _called("object", top.shown_name)
        return f"{opening} {name} most: {_times(top.times)}, for {_length(top.seconds)} in all."
    if read.focus in ("first", "last"):
        return f"{opening} {_listed(_names_in(answer.question, lead))} {read.focus}, {moment}."
    names = list(dict.fromkeys(name for result in answer.results for name in _names_in(answer.question, result)))
    text = f"{opening} {_listed(names)}, {'beginning ' if len(answer.results) > 1 else ''}{moment}."
    if read.focus in ("long", "often"):
        text += f" That is {len(names)} in all, for {_length(covered_s(answer.results))}."
    return text


def _names_in(question: str, result: Result) -> list[str]:
    names = []
    if result.action and question != "during":
        names.append(_called("action", result.action))
    if result.object:
        names.append(_object(result))
    return names


def _scene(results: Sequence[Result]) -> str:
    facts = []
    for result in results:
        if result.interaction:
            facts.append(f"held {_object(result)} in the {result.hand} hand")
        elif result.action:
            facts.append(f"were doing {_called('action', result.action)}")
        else:
            facts.append(f"were{_at_place(result)}")
    return f"You {_listed(facts)}."


def _doubts(
    read: Interpretation, answer: Answer, lead: Result | None, recordings: Sequence[Recording]
) -> Iterator[str]:
    if answer.match and read.subject and not read.subject.is_exact:
        if answer.match.name is None:
            yield f'It is a guess that "{read.subject.name}" is {answer.match.kind} {answer.match.id}.'
        else:
            yield f'"{read.subject.name}" was taken for "{answer.match.name}".'
    if lead and read.place and not read.place.is_exact and lead.place_name is None:
        yield f'It is a guess that "{read.place.name}" is place {lead.place}.'
    if answer.match and answer.alternatives:
        ids = [str(match.id) for match in (answer.match, *answer.alternatives)]
        yield f"This takes {answer.match.kind}s {_listed(ids)} for one."
    if lead and answer.question == "taken" and lead.start_note:
        yield f"The pick-up was not seen: {lead.start_note}."
    if lead and answer.question in PUT_DOWNS and lead.end_note:
        yield f"The put-down was not seen: {lead.end_note}."
    if read.focus == "long" and any(False in (result.start_seen, result.end_seen) for result in answer.results):
        yield "A start or an end was not seen, so it may have been longer."

    unsure = [
        result for result in answer.results if result.confidence is not None and result.confidence < DOUBTFUL_BELOW
    ]
    if lead and lead in unsure:
        yield f"It is unsure that anything was held then (confidence {lead.confidence:.2f})."
    elif unsure:
        yield f"In {len(unsure)} of the {len(answer.results)} results, it is unsure that anything was held."

    if answer.undated_recordings:
        yield f"Left out for want of a date: recording {_listed([str(id) for id in answer.undated_recordings])}."
    if read.part_of_day:
        yield f"The whole day was searched, and not only the {read.part_of_day}."
    names_day = "date" in read.filters or isinstance(read.filters.get("at"), datetime)
    if names_day and not lead and not WallClock(recordings).has_zone:
        yield "The recordings state no time zone, so today's date is that of UTC."


def _moment(question: str, result: Result, names_recording: bool) -> str:
    """Return when a result began or, for a put-down, when it ended."""
    is_end = question in PUT_DOWNS
    elapsed = clock(result.end_s if is_end else result.start_s)
    in_recording = f"{elapsed} in recording {result.recording}" if names_recording else f"{elapsed} in the recording"
    time = result.ended_at if is_end else result.started_at
    if time is None:
        return f"at {in_recording}"
    return f"on {time:%Y-%m-%d at %H:%M:%S %Z}".strip() + f" ({in_recording})"


def _object(result: Result) -> str:
    return _called("object", str(result.shown_object))


def _at_place(result: Result) -> str:
    return f" at {_called('place', result.shown_place)}" if result.shown_place else ""


def _called(role: str, name: str) -> str:
    """Return a name as it stands in a sentence."""
    if role == "action":
        return f'"{name}"'
    has_article = name.lower().startswith(("the ", "my ", "a ")) or "'s " in name
    return name if has_article or name.removeprefix(f"{role} ").isdecimal() else f"the {name}"


def _listed(names: Sequence[str]) -> str:
    if len(names) > MOST_LISTED + 1:
        names = [*names[:MOST_LISTED], f"{len(names) - MOST_LISTED} more"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _length(length_s: float) -> str:
    if length_s < 60:
        return f"{length_s:.1f} s"
    minutes, rest_s = divmod(round(length_s), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min {rest_s} s"
