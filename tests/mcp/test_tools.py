import asyncio
import base64
import json
import os
import random
import shutil
import sys
from datetime import UTC, datetime

import pytest
from mcp import Client, StdioServerParameters
from support import contents, kitchen, memory_of, random_observations

import firsthand
from firsthand.base.observation import Thumbnail
from firsthand.exporters.text import rounded
from firsthand.mcp.pages import PAGE_CHARACTERS, as_text, compact, page_of
from firsthand.mcp.server import MemoryServer
from firsthand.store.writer import writing

JPEG = b"\xff\xd8 a picture"


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    path = tmp_path_factory.mktemp("mcp") / "a.firsthand"
    memory = memory_of(path, kitchen(), random_observations(1), started=[datetime(2026, 5, 1, 9, tzinfo=UTC)])
    memory.rename("mug", object=1)
    memory.rename("Spüle", place=2)
    memory.set_tags(1, ["participant=P01"])
    memory.add_action(1, 0, 5, "pour")
    with writing(path) as writer:
        writer.add_thumbnails(1, [Thumbnail(8.0, None, 1.0, (0, 0, 1, 1), JPEG)])
        writer.commit()
    return memory


def call(memory, tool, **arguments):
    async def session():
        async with Client(MemoryServer(memory)) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(session())


def reply(memory, tool, **arguments):
    result = call(memory, tool, **arguments)
    assert not result.is_error, result.content
    return json.loads(result.content[0].text)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_uses_every_tool_and_nothing_changes(memory, mode):
    calls = {
        "overview": {},
        "browse": {"what": "places"},
        "ask": {"question": "last-left", "object": "mug"},
        "search": {"text": "spüle", "places": True},
        "statistics": {},
        "picture": {"place": "Spüle"},
    }
    arguments = ["-m", "firsthand", "mcp", str(memory.path)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    not_protocol = []

    async def on_message(message):
        if isinstance(message, Exception):
            not_protocol.append(message)

    async def session():
        async with Client(server, mode=mode, message_handler=on_message) as client:
            tools = (await client.list_tools()).tools
            return tools, {name: await client.call_tool(name, arguments) for name, arguments in calls.items()}

    before = contents(memory.path)
    tools, results = asyncio.run(session())
    assert [tool.name for tool in tools if tool.annotations.read_only_hint] == list(calls)
    assert not tools[0].input_schema["properties"]
    assert not not_protocol and not any(result.is_error for result in results.values())
    assert json.loads(results["search"].content[0].text)["rows"][0]["name"] == "Spüle"
    assert base64.b64decode(results["picture"].content[0].data) == JPEG
    assert contents(memory.path) == before


def test_the_overview_lists_what_there_is_without_the_users_folders(memory):
    overview = reply(memory, "overview")
    assert [row["name"] for row in overview["recordings"]["rows"]] == ["video1.mp4", "video2.mp4"]
    assert [row["id"] for row in overview["objects"]["rows"]] == [use.id for use in memory.summary().objects]
    assert overview["places"]["total"] == len(memory.places())
    assert overview["actions"]["rows"] == [{"label": "pour", "predicted": False, "times": 1, "seconds": 5}]
    assert "/gone" not in json.dumps(overview)
    on_a_day = reply(memory, "browse", what="recordings", date="2026-05-01")
    assert (on_a_day["total"], on_a_day["undated_recordings"]) == (1, [2])


def test_a_sentence_gets_its_questions_answer_and_a_reply(memory):
    answer = reply(memory, "ask", question="Where did I leave the mug?", recording=1)
    in_words = {key: answer.pop(key) for key in ("read_as", "reply", "doubts")}
    assert "mug" in in_words["reply"]
    assert answer == reply(memory, "ask", question="last-left", object="mug", recording=1)


def test_the_pages_of_an_answer_add_up_to_it(memory):
    rows = []
    offset = 0
    while offset is not None:
        page = reply(memory, "ask", question="sequence", offset=offset, limit=7)["results"]
        rows += page["rows"]
        offset = page["next_offset"]
    assert len(rows) > 7
    assert rows == [compact(rounded(result.plain())) for result in memory.ask("sequence").results]


@pytest.mark.parametrize("seed", range(5))
def test_pages_are_bounded_and_lose_no_row(seed):
    rng = random.Random(seed)
    items = [{"id": id, "name": "\udce9" * rng.randrange(3000), "tags": ["a"] * rng.randrange(99)} for id in range(60)]
    ids = []
    offset = 0
    while offset is not None:
        page = page_of(items, dict, offset, rng.randint(1, 100))
        assert len(as_text(page).encode().decode()) < PAGE_CHARACTERS + 200
        ids += [row["id"] for row in page["rows"]]
        offset = page["next_offset"]
    assert ids == list(range(60))


def test_statistics_are_those_of_the_chosen_recordings(memory):
    rows = reply(memory, "statistics", tag="P01")["rows"]
    assert [(row["name"], row["count"], row["time_s"]) for row in rows] == [("right", 2, 13), ("left", 2, 9)]
    rows = reply(memory, "statistics", measure="object", by="recording")["rows"]
    assert (rows[0]["name"], rows[-1]["recording"]) == ("mug", 2)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("ask", {"question": "when", "object": "mog"}, "no object is called 'mog'"),
        ("ask", {"question": "when", "object": "x\n" * 5000}, "no object is called"),
        ("ask", {"question": "when", "image": "photo.jpg"}, "ask has no argument 'image'"),
        ("ask", {"question": "sequence", "limit": 101, "hand": "both"}, "limit: Input should be less than"),
        ("ask", {}, "question: Field required"),
        ("browse", {"what": "objects", "recording": "notes.txt"}, "there is no recording"),
        ("picture", {}, "give one of"),
        ("picture", {"object": 10**30}, "there is no object"),
        ("picture", {"recording": 1, "at": 99}, "outside recording 1"),
        ("picture", {"recording": 2, "at": 1}, "keeps no picture"),
        ("rename", {}, "there is no tool 'rename'"),
    ],
)
def test_a_wrong_call_gets_one_short_line(memory, tool, arguments, cause):
    result = call(memory, tool, **arguments)
    (line,) = result.content[0].text.splitlines()
    assert result.is_error and cause in line and len(line) < 1100


def test_a_memory_that_is_gone_is_explained(run, memory, tmp_path):
    copy = firsthand.open(shutil.copy(memory.path, tmp_path))
    copy.path.unlink()
    assert "no such memory file" in call(copy, "overview").content[0].text
    result = run("mcp", copy.path)
    assert (result.exit_code, result.stdout) == (1, "") and "no such memory file" in result.stderr


def test_a_sentence_is_answered_with_its_reading(memory):
    answered = reply(memory, "ask", question="When did I use object 1?")
    assert answered["results"] == reply(memory, "ask", question="when", object=1)["results"]
    assert answered["read_as"] == 'when, object "object 1"' and answered["reply"].startswith("You held")
