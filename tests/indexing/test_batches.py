import multiprocessing
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from support import contents, greys, noise, write_video

import firsthand
from firsthand import IncompleteError
from firsthand.query.footage import footage


def test_a_card_with_a_flat_battery_and_a_bad_file(run, tmp_path):
    card = tmp_path / "card"
    card.mkdir()
    for seed, name in enumerate(["GX010001.MP4", "GX020001.MP4", "GX030001.MP4", "z.mp4"]):
        write_video(card / name, noise(5, seed=seed))
    last = card / "GX030001.MP4"
    last.write_bytes(last.read_bytes()[:2000])
    (card / "notes.mov").write_text("not a video", encoding="utf-8")
    result = run("index", card, "-o", tmp_path / "m")
    assert result.exit_code == 1 and "GX030001.MP4: the recording was not finalised" in result.stderr
    summary = result.stderr.splitlines()[-1]
    assert "1 of 3 recordings are whole" in summary and "notes.mov" in summary
    assert [
        (len(recording.files), recording.complete) for recording in firsthand.open(tmp_path / "m").recordings()
    ] == [
        (2, False),
        (1, True),
    ]


def test_a_turned_and_mirrored_video_gives_the_upright_ones_memory(scene, clip, detector, tmp_path):
    pictures = [scene.shot(number / 4).picture for number in range(8, 16)]
    turned = [picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT).rotate(90, expand=True) for picture in pictures]
    video = write_video(tmp_path / "turned.mp4", turned, 4)
    memory = firsthand.index(video, tmp_path / "m", detector=detector, rotate=90, mirror=True)
    (hold,) = memory.interactions()
    (true,) = firsthand.index(clip("a.mp4", 2, 4), tmp_path / "n", detector=detector).interactions()
    assert hold.hand == true.hand and np.allclose(hold.boxes, true.boxes, atol=0.03)
    shown = footage(memory.recordings()[0]).picture_at(0)
    assert np.abs(np.asarray(shown, float) - pictures[0]).mean() < 5
    with pytest.raises(IncompleteError, match="another --rotate"):
        firsthand.index(video, memory.path, detector=detector, rotate=180)


@pytest.fixture(scope="module")
def batch(tmp_path_factory, scene, detector):
    """A long video, a bad one, a copy, one that cannot be divided, and a short one, with their memory."""
    folder = tmp_path_factory.mktemp("batch")
    pictures = [scene.shot(second).picture for second in range(44)]
    inputs = [
        write_video(folder / "long.mp4", pictures, times_s=[1.5 * number for number in range(44)]),
        folder / "gone.mp4",
    ]
    inputs += [
        inputs[0],
        write_video(folder / "a.ts", pictures[2:8], 1),
        write_video(folder / "b.mp4", pictures[12:18], 1),
    ]
    return inputs, contents(indexed(inputs, folder / "m", detector=detector))


def indexed(inputs, path, **options):
    with pytest.raises(IncompleteError, match=r"^[^;]*gone.mp4[^;]*$"):
        firsthand.index(inputs, path, **options)
    return path


def test_workers_give_the_same_memory_even_if_one_is_killed(batch, detector, tmp_path):
    killed = []

    def kill_one(_):
        if not killed:
            killed.append(multiprocessing.active_children()[0].kill())

    path = indexed(batch[0], tmp_path / "m", detector=detector, workers=2, progress=kill_one)
    assert killed and contents(path) == batch[1] and not multiprocessing.active_children()


RAY_CLUSTER = """
import sys, threading, time, ray, psutil, firsthand
from ray.cluster_utils import Cluster
from firsthand.indexing.cluster import private_home

node = {"num_cpus": 1, "object_store_memory": 1 << 27}
(home := private_home()).__enter__()
cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
cluster.add_node(**node)

def is_busy(process):
    try:
        return "".join(process.cmdline()).startswith("ray::observe_excerpt")
    except psutil.Error:
        return False

def kill_one():
    while not (busy := list(filter(is_busy, psutil.Process().children(True)))):
        time.sleep(0.2)
    busy[0].kill()
    print("killed", cluster.address, flush=True)

threading.Thread(target=kill_one, daemon=True).start()
try:
    firsthand.index(sys.argv[2:], sys.argv[1], ray=cluster.address)
finally:
    cluster.shutdown()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Ray supports clusters of several nodes on Linux only")
def test_a_ray_cluster_of_two_nodes_gives_the_same_memory_even_if_a_worker_is_killed(batch, tmp_path, watched_network):
    environment = watched_network.environment | {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    command = [sys.executable, "-c", RAY_CLUSTER, tmp_path / "m", *batch[0]]
    result = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
    assert "killed 127.0.0.1" in result.stdout and "IncompleteError" in result.stderr.splitlines()[-1], result.stderr
    assert contents(tmp_path / "m") == batch[1]


def test_a_local_ray_cluster_calls_nobody(tmp_path, watched_network):
    video = write_video(tmp_path / "a.mp4", greys(10))
    command = [sys.executable, "-m", "firsthand", "index", video, "-o", tmp_path / "m", "--ray", "local"]
    result = subprocess.run(command, capture_output=True, text=True, env=watched_network.environment, timeout=300)
    assert (result.returncode, result.stdout, watched_network.requests) == (0, "", []), result.stderr


def test_a_full_disk_loses_nothing_and_the_same_command_goes_on(batch, tmp_path):
    resource = pytest.importorskip("resource", reason="Windows has no limit on a process's file size")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (260_000,) * 2)

    command = [sys.executable, "-m", "firsthand", "index", *batch[0], "-o", tmp_path / "m"]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1) and "disk" in result.stderr
    assert 0 < firsthand.open(tmp_path / "m").recordings()[0].duration_s < 60
    assert contents(indexed(batch[0], tmp_path / "m")) == batch[1]
