"""Which question a sentence's cues ask. Their order hardly matters, so that any order of the words is read alike.

Each function returns the question's name, or None if the cues ask something that no question answers.
"""

from collections.abc import Sequence

HANDLING = {"USE", "TAKE", "PUT", "GET", "HAND"}
AUXILIARIES = {"DID", "HAVE", "BE"}
NEIGHBOURS = {"AFTER", "BEFORE"}
ASKS_FOR_TIMES = {"WHEN", "LONG", "OFTEN", "TIMES", "HISTORY"}


def choose_question(sequence: Sequence[str], has_time: bool) -> str | None:
    """Return the question that the cues ask. Those of the subjects are OBJECT, PLACE and ACTION."""
    cues = set(sequence)
    if "UNSUPPORTED" in cues or cues >= NEIGHBOURS or cues >= {"OBJECT", "ACTION"} or sequence.count("HAND") > 1:
        return None
    is_terse = len(sequence) == 2 and sequence[0] in NEIGHBOURS  # "After the pan?"
    if is_terse or _asks_for_things(sequence):
        question = _about_things(sequence, has_time)
    elif has_time:
        asks_for_scene = cues & {"WHERE", "SHOW"} and not cues & {"OBJECT", "PLACE", "ACTION", *NEIGHBOURS}
        question = "at" if asks_for_scene else None
    elif cues & NEIGHBOURS:
        question = _about_edge_after_use(sequence)
    elif "OBJECT" in cues:
        question = _about_object(sequence)
    elif "ACTION" in cues:
        question = "when" if _asks_for_times(sequence) and "WHERE" not in cues else None
    elif "PLACE" in cues:
        question = _about_visits(sequence)
    else:
        question = "sequence" if cues & {"ORDER", "HISTORY"} and "WHERE" not in cues else None
    return None if has_time and question not in ("at", "after", "before") else question


def choose_focus(sequence: Sequence[str]) -> str | None:
    """Return what the reply should lead with: "long", "often", "most", "first" or "last"."""
    return next((cue.lower() for cue in ("MOST", "LONG", "OFTEN", "FIRST", "LAST") if cue in sequence), None)


def _asks_for_things(sequence: Sequence[str]) -> bool:
    cues = set(sequence)
    if "FIND" in cues and "OBJECT" in cues:
        return False
    if cues & {"WHAT", "THINGS"}:
        return "WHERE" not in cues or (not cues & {"OBJECT", "PLACE", "ACTION"} and "THINGS" not in cues)
    # "What is the total time" and "What was the last place" ask for no thing.
    asks_for_other = cues & {"LONG", "OFTEN", "PLACES", "HISTORY"} or ("TIMES" in cues and "WHILE" not in cues)
    asks_for_other = asks_for_other or "WHERE" in cues
    return "WHICH" in cues and not (asks_for_other and cues & {"OBJECT", "PLACE", "ACTION"})


def _asks_for_times(sequence: Sequence[str]) -> bool:
    """Return whether it asks when, how long, how often or whether something happened."""
    return bool(set(sequence) & {*ASKS_FOR_TIMES, "SHOW", "EACH", "LAST", "FIRST"}) or sequence[0] in AUXILIARIES


def _about_things(sequence: Sequence[str], has_time: bool) -> str | None:
    cues = set(sequence)
    has_verb = bool(cues & {*HANDLING, "DO", "HAVE", "ORDER"}) or sequence.count("DID") > 1
    has_verb = has_verb or ("DID" in cues and "PERSON" in sequence[: sequence.index("DID")])
    has_subject = bool(cues & {"OBJECT", "ACTION"})
    if cues & NEIGHBOURS:
        return ("after" if "AFTER" in cues else "before") if has_subject else None
    if "PUT" in cues or "FIND" in cues or ("DOWN" in cues and "ACTION" not in cues):
        return None
    if "ACTION" in cues:
        return "during" if has_verb or cues & {"WHILE", "THINGS", "WITH"} else None
    if "OBJECT" in cues:
        return "with" if cues & {"WITH", "WHILE", "WHEN"} and (has_verb or cues & {"THINGS", "WITH"}) else None
    if "PLACE" in cues:
        return "used-at" if has_verb or "THINGS" in cues else None
    if has_time:
        return "at" if has_verb or cues & {"THINGS", "WHAT"} else None
    is_cut_short = "WITH" in cues or (sequence[-1] in ("AT", "WHILE", "FOR") and not cues & {"ORDER", "LONG"})
    return "sequence" if (has_verb or cues >= {"THINGS", "SHOW"}) and not is_cut_short else None


def _about_edge_after_use(sequence: Sequence[str]) -> str | None:
    """Read "Where did I put the mug after using it?", in which "after" brings in nothing new."""
    cues = set(sequence)
    neighbour = next(index for index, cue in enumerate(sequence) if cue in NEIGHBOURS)
    main_clause = sequence[:neighbour]
    if "OBJECT" in main_clause and "WHERE" in main_clause and "PLACE" not in sequence[neighbour:]:
        if "AFTER" in cues and "TAKE" not in main_clause and set(main_clause) & {"PUT", "FIND", "VISIT"}:
            return _about_object(main_clause)
        if "BEFORE" in cues and "PUT" not in cues and "TAKE" in cues:
            return "taken"
    return None


def _about_object(sequence: Sequence[str]) -> str | None:
    cues = set(sequence)
    asks_where = bool(cues & {"WHERE", "PLACES"})
    if "FIND" in cues and not cues & {"USE", "TAKE", "WHEN", "OFTEN", "LONG", "PLACE"}:
        return "left" if "EACH" in cues else "last-left"
    if cues == {"OBJECT", "LAST", "SEE"}:
        return "last-left"
    if not asks_where and not _asks_for_times(sequence):
        return None
    if cues >= {"TAKE", "PUT"}:
        return "left" if "DOWN" in cues else None  # its results run from the pick-up to the put-down
    if "PUT" in cues:
        return _about_put_down(sequence, asks_where)
    if "TAKE" in cues or ("GET" in cues and "USE" not in cues):
        return "when" if "LONG" in cues else "taken"
    if not asks_where:
        has_verb = cues & {"USE", "HAND", "SEE", "SPEND", "HISTORY"} or ("HAVE" in sequence[1:] and "PERSON" in cues)
        is_bare = "BE" not in cues and "DID" not in cues and cues & {*ASKS_FOR_TIMES, "SHOW"}
        return "when" if has_verb or is_bare else None

    if "USE" in cues or cues & {"BEEN", "DO", "HISTORY", "SPEND", "WITH"}:
        return "where"
    if cues & {"COME", "FIRST"}:
        return "taken"
    if "HAND" in cues or ("PERSON" in cues and "HAVE" in cues and "SEE" not in cues):
        return "last-left" if "LAST" in cues else "where"
    if "PLACE" in cues or ("DID" in cues and not cues & {"SEE", "VISIT"}):  # its verb is unknown
        return None
    if cues & {"EACH", "MOST"}:
        return "where" if "PLACES" in cues else "left"
    return "last-left"


def _about_put_down(sequence: Sequence[str], asks_where: bool) -> str | None:
    cues = set(sequence)
    if "LONG" in cues:
        return None
    if "LAST" in cues:
        return "last-left"
    wants_all = cues & {"EACH", "MOST", "OFTEN", "FIRST", "PLACES", "TIMES", "DOWN", "HISTORY", "WHEN"}
    is_perfect = "HAVE" in cues and "BEEN" in cues
    return "last-left" if asks_where and not wants_all and not is_perfect else "left"


def _about_visits(sequence: Sequence[str]) -> str | None:
    cues = set(sequence)
    if "WHERE" in cues or "FIND" in cues:
        return None
    has_visitor = cues & {"PERSON", "VISIT", "SPEND", "USE", "HISTORY"} or ("BE" not in cues and "AT" in cues)
    return "visited" if has_visitor and _asks_for_times(sequence) else None
