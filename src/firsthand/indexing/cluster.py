"""Workers on a Ray cluster."""

import atexit
import logging
import os
import re
import shutil
import site
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any

from firsthand.base.errors import FirsthandError
from firsthand.indexing.workers import ATTEMPTS, LOST, Observed, observe_excerpt
from firsthand.video.source import Excerpt

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector


class Cluster:
    """`count` is the most workers to keep busy: by default one a core or, where there are GPUs, one a GPU."""

    def __init__(self, address: str, count: int | None) -> None:
        quiet = {"RAY_USAGE_STATS_ENABLED": "0"} | (
            {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"} if address == "local" else {}
        )
        with ExitStack() as stack, _environment(quiet):  # the second keeps a new cluster on loopback
            try:
                import ray
            except ImportError as error:
                raise FirsthandError('Ray needs the `ray` extra: pip install "firsthand[ray]"') from error
            if not ray.is_initialized():  # a caller's own connection is used, and left open
                stack.callback(ray.shutdown)
                _connect(ray, address)
            resources = ray.cluster_resources()
            self._closing = stack.pop_all()
        self.count = count or max(int(resources.get("GPU") or resources.get("CPU", 1)), 1)
        # With max_calls at 0 a worker on a GPU stays alive too, and keeps its model.
        options = {"num_gpus": int("GPU" in resources), "max_retries": ATTEMPTS - 1, "max_calls": 0}
        self._ray, self._task = ray, ray.remote(**options)(observe_excerpt)

    def submit(self, detector: "Detector", excerpt: Excerpt, is_paced: bool) -> Callable[[], Observed]:
        from ray.exceptions import RayError, RayTaskError

        reference = self._task.remote(detector.arguments, 1, excerpt, is_paced)

        def result() -> Observed:
            try:
                return self._ray.get(reference)
            except RayTaskError as error:
                cause = error.cause
                raise (
                    cause if isinstance(cause, FirsthandError) else FirsthandError(f"a worker failed: {cause!r}")
                ) from None
            except RayError as error:
                raise FirsthandError(f"{LOST} ({type(error).__name__})") from error

        return result

    def close(self) -> None:
        self._closing.close()


def _connect(ray: Any, address: str) -> None:
    options: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}
    if address == "local":
        options |= {"include_dashboard": False, "object_store_memory": 1 << 28}
    elif host := re.fullmatch(r"(?:ray://)?\[?(.+?)\]?:(\d+)", address):
        try:
            socket.create_connection((host[1], int(host[2])), 5).close()  # Ray itself would go on trying for minutes
        except (OSError, OverflowError) as error:
            raise FirsthandError(f"no Ray cluster answers at {address}") from error
    try:
        with private_home() if address == "local" else nullcontext():
            ray.init(address, **options)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise FirsthandError(f"Ray at {address}: {str(error).strip().splitlines()[0]}") from error


@contextmanager
def private_home() -> Iterator[None]:
    """Without this file, a new cluster calls the clouds' metadata addresses, even with its statistics off."""
    from huggingface_hub.constants import HF_HOME

    home = mkdtemp(prefix="firsthand-ray-")
    atexit.register(shutil.rmtree, home, ignore_errors=True)  # the file is read some time after the start
    Path(home, "ray_bootstrap_config.yaml").write_text("{}", encoding="utf-8")
    kept = {"PYTHONUSERBASE": site.getuserbase(), "HF_HOME": HF_HOME}  # the workers' packages and models
    with _environment({"HOME": home, "USERPROFILE": home} | kept):
        yield


@contextmanager
def _environment(changes: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            os.environ.pop(name)
        os.environ.update({name: before[name] for name in changes if name in before})
