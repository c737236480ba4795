import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import webbrowser
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

import pytest

from firsthand.actions import devices
from firsthand.base.hardware import choose_hardware
from firsthand.viewer.guard import LARGEST_UPLOAD
from firsthand.viewer.server import ROUTES, Viewer


def fetch(url, path, body=None, **headers):
    """Returns the status and the content of a GET, or of a POST if there is a body."""
    path = urlsplit(url).path.removesuffix("/") + path
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=180)) as connection:
        if body is None:
            connection.request("GET", path, headers=headers)
        else:
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"} | headers)
        response = connection.getresponse()
        return response.status, response.read()


@pytest.fixture
def viewer(own_memory):
    with Viewer(own_memory.path, port=0) as running:
        yield running


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9999", "Origin": "http://localhost:9999"}, 200),
        ({"Host": "site.example"}, 403),
        ({"Host": "localhost.site.example"}, 403),
        ({"Origin": "http://site.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec_Fetch_Site": "cross-site"}, 403),
        ({"Content_Length": str(LARGEST_UPLOAD + 1)}, 413),
    ],
)
def test_only_its_own_page_may_call(viewer, headers, status):
    assert fetch(viewer.url, "/api/correct/rename", {"object": 1, "name": "x"}, **headers)[0] == status
    assert bool(viewer.memory.corrections()) == (status == 200)


def test_it_serves_only_the_videos_that_were_indexed(viewer, tmp_path):
    video = Path(viewer.memory.recordings()[0].files[0]).read_bytes()
    assert fetch(viewer.url, "/video/1/parts/0", Range="bytes=10-19") == (206, video[10:20])
    other = tmp_path / "other.mp4"
    other.write_bytes(video + b"private")
    with closing(sqlite3.connect(viewer.memory.path)) as database, database:
        database.execute("UPDATE files SET path = ?", (json.dumps(str(other)),))
    assert fetch(viewer.url, "/video/1/parts/0")[0] == 409
    assert fetch(viewer.url, "/../server.py")[0] == 404


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/video/2/parts/0", None),
        ("/video/1/parts/1", None),
        ("/video/1/piece?start_s=0&end_s=9999", None),
        ("/api/recordings/1/boxes?start_s=NaN&end_s=1", None),
        ("/api/ask?question=when&image=%22a.jpg%22", None),
        ("/api/ask?object=1", None),
        (f"/api/ask?question=when&object={10**400}", None),
        (f"/pictures/object/{2**63}", None),
        (f"/api/recordings/1/scene?time_s={'9' * 5000}", None),
        ("/video/1/piece?start_s=1e300&end_s=1e300", None),
        ("/video/1/piece?start_s=1e15&end_s=1e15", None),
        ("/api/search", {"recording": 1, "time_s": 1e15}),
        ("/api/correct/adjust", {"interaction": 1, "end_s": 10**400}),
        ("/api/correct/adjust", {"interaction": "one"}),
        ("/api/correct/adjust", {"interaction": 1, "hand": "third"}),
        ("/api/correct/cut", {}),
        ("/api/correct/undo", [1]),
        ("/api/search", {}),
        ("/api/export", {"format": "docx"}),
    ],
)
def test_a_wrong_request_gets_one_line(viewer, path, body):
    status, content = fetch(viewer.url, path, body)
    assert status == 400
    assert json.loads(content)["error"]


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send SIGINT to another process")
def test_the_command_prints_its_address_and_stops_on_ctrl_c(small_memory):
    command = [sys.executable, "-m", "firsthand", "view", small_memory.path, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        url = process.stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:")
        assert b"firsthand" in fetch(url, "/")[1]
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert "Traceback" not in process.stderr.read()


def test_a_bad_start_is_one_line_and_makes_no_file(run, viewer, tmp_path, monkeypatch):
    folder = tmp_path / "empty"
    folder.mkdir()
    monkeypatch.chdir(folder)
    port = urlsplit(viewer.url).port
    in_use = run("view", viewer.memory.path, "--port", port)
    assert in_use.exit_code == 1
    assert f"port {port} cannot be used" in in_use.stderr
    assert os.name == "nt" or "already in use" in in_use.stderr
    assert "No such file" in run("view", "gone.mp4").stderr
    assert not list(folder.iterdir())


def test_every_route_needs_the_secret(small_memory):
    with Viewer(small_memory.path, port=0) as viewer, Viewer(small_memory.path, port=0) as other:
        secret = urlsplit(viewer.url).path.strip("/")
        wrong_paths = ["/", urlsplit(other.url).path, f"/{secret[:-1]}/", f"/{secret}0/", "/%C3%A9/"]
        for route in ROUTES:
            path = re.sub(r"{\w+}", "1", route.path)
            for wrong_path in wrong_paths:
                status, content = fetch(urljoin(viewer.url, wrong_path), path, {} if "POST" in route.methods else None)
                assert status == 403
                assert b"firsthand view" in content
                assert secret.encode() not in content
        assert fetch(viewer.url, "/api/overview")[0] == 200
        assert fetch(viewer.url, "")[0] == 307


def test_the_browser_is_given_a_private_file_and_not_the_secret(run, small_memory, monkeypatch):
    launches = []

    def note_launch(address):
        file = Path(url2pathname(urlsplit(address).path))
        launches.append((address, file, file.read_text(encoding="utf-8"), file.stat().st_mode))

    monkeypatch.setattr(webbrowser, "open", note_launch)
    monkeypatch.setattr(Viewer, "wait", lambda _: None)
    url = run("view", small_memory.path, "--port", 0).stdout.strip()
    ((address, file, content, mode),) = launches
    assert url in content
    assert urlsplit(url).path not in address
    assert os.name == "nt" or not mode & 0o077
    assert not file.parent.exists()


def test_an_export_is_a_download_that_touches_no_file(small_memory, monkeypatch):
    folder = small_memory.path.parent
    monkeypatch.chdir(folder)
    (folder / "kitchen.csv").write_text("a day of coding", encoding="utf-8")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with Viewer(small_memory.path, port=0) as viewer:
        for format in ("csv", "csv", "report", "elan"):
            assert fetch(viewer.url, "/api/export", {"format": format})[0] == 200
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_downloads_and_learning_leave_no_receipts(small_memory, tmp_path, monkeypatch):
    monkeypatch.setenv("FIRSTHAND_STATE", str(tmp_path / "state"))
    small_memory.add_action(1, 0.5, 3.5, "carry")
    small_memory.add_action(1, 6, 10, "cut")
    with Viewer(small_memory.path, port=0) as viewer:
        for format in ("csv", "report", "elan"):
            assert fetch(viewer.url, "/api/export", {"format": format})[0] == 200
        assert fetch(viewer.url, "/api/learn", {})[0] == 200
    assert not list(tmp_path.glob("state/receipts/*"))


def test_learning_stays_off_mps_which_a_search_may_be_using(small_memory, monkeypatch):
    requested = []

    def note_device(name):
        requested.append(name)
        return choose_hardware(name)

    monkeypatch.setattr("firsthand.base.hardware._mps_works", lambda: True)
    monkeypatch.setattr(devices, "choose_hardware", note_device)
    small_memory.add_action(1, 0.5, 3.5, "carry")
    small_memory.add_action(1, 6, 10, "cut")
    with Viewer(small_memory.path, port=0) as viewer:
        assert fetch(viewer.url, "/api/learn", {})[0] == 200
    assert requested
    assert set(requested) <= {"cpu", "cuda"}
