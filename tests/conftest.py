import os
import shutil
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from support import kitchen, memory_of, write_video

import firsthand
from firsthand.cli import main
from firsthand.scene.render import Scene
from firsthand.scene.script import demo_script


@pytest.fixture(scope="session", autouse=True)
def private_state_folder(tmp_path_factory):
    """Keeps the tests' receipts out of the user's own state folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FIRSTHAND_STATE", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session", autouse=True)
def no_names_unless_asked():
    """Guessing names takes seconds, so only the tests that pass `names=True` pay for it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FIRSTHAND_NO_NAMES", "1")
        yield


@pytest.fixture(scope="session")
def detector():
    return firsthand.Detector()


@pytest.fixture(scope="session")
def scene():
    return Scene(demo_script())


@pytest.fixture(scope="session")
def scene_memory(tmp_path_factory, scene, detector):
    """The demo scene, indexed. All tests share it, so none may change it."""
    folder = tmp_path_factory.mktemp("scene")
    scene.write_video(folder / "scene.mp4")
    return firsthand.index(folder / "scene.mp4", folder / "scene.firsthand", detector=detector)


@pytest.fixture
def own_memory(scene_memory, tmp_path):
    """A copy that a test may change."""
    return firsthand.open(shutil.copy(scene_memory.path, tmp_path))


@pytest.fixture
def small_memory(tmp_path):
    return memory_of(tmp_path / "kitchen.firsthand", kitchen())


@pytest.fixture
def clip(scene, tmp_path):
    """Writes a part of the scene as a video, at the rate that is sampled."""

    def write(name, start_s, end_s):
        pictures = [scene.shot(number / 4).picture for number in range(round(4 * start_s), round(4 * end_s))]
        return write_video(tmp_path / name, pictures, 4)

    return write


@pytest.fixture
def run():
    """Runs the command line in this process, with arguments of any type."""
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def watched_network(detector):
    """An environment in which HTTP goes to a proxy on loopback, which notes each request and passes none on."""
    requests = []

    class Proxy(StreamRequestHandler):
        def handle(self):
            requests.append(self.rfile.readline())

    with ThreadingTCPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        proxies = dict.fromkeys(("http_proxy", "https_proxy"), f"http://127.0.0.1:{server.server_address[1]}")
        inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        yield SimpleNamespace(requests=requests, environment=inherited | proxies | {"no_proxy": "127.0.0.1,localhost"})
        server.shutdown()
