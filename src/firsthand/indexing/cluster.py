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
from firsthand.indexing.workers import ATTEMPTS, LOST, ExcerptResult, observe_excerpt
from firsthand.video.source import Excerpt

if TYPE_CHECKING:
    from firsthand.perception.detector import Detector


CONNECT_TIMEOUT_S = 5
OBJECT_STORE_BYTES = 1 << 28
HOST_AND_PORT = re.compile(r"(?:ray://)?\[?(?P<host>.+?)\]?:(?P<port>\d+)")


class RayPool:
    """A WorkerPool on the Ray cluster at `address`, or on a new cluster if that is "local".

    `count` is the most workers to keep busy. By default there is one for each GPU or, without any, for each core.
    """

    def __init__(self, address: str, count: int | None) -> None:
        variables = {"RAY_USAGE_STATS_ENABLED": "0"}
        if address == "local":
            variables["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # keeps a new cluster on loopback
        with ExitStack() as stack, _environment(variables):
            try:
                import ray
            except ImportError as error:
                raise FirsthandError('Ray needs the `ray` extra: pip install "firsthand[ray]"') from error
            if not ray.is_initialized():  # a caller's own connection is used, and left open
                stack.callback(ray.shutdown)
                _connect(ray, address)
            resources = ray.cluster_resources()
            self._closing = stack.pop_all()

        processors = int(resources.get("GPU") or resources.get("CPU", 1))
        self.count = count or max(processors, 1)
        # With max_calls at 0 a worker on a GPU stays alive too, and keeps its model.
        options = {"num_gpus": int("GPU" in resources), "max_retries": ATTEMPTS - 1, "max_calls": 0}
        self._ray = ray
        self._task = ray.remote(**options)(observe_excerpt)

    def submit(self, detector: "Detector", excerpt: Excerpt, is_paced: bool) -> Callable[[], ExcerptResult]:
        from ray.exceptions import RayError, RayTaskError

        reference = self._task.remote(detector.arguments, 1, excerpt, is_paced)

        def result() -> ExcerptResult:
            try:
                return self._ray.get(reference)
            except RayTaskError as error:
                if isinstance(error.cause, FirsthandError):
                    raise error.cause from None
                raise FirsthandError(f"a worker failed: {error.cause!r}") from None
            except RayError as error:
                raise FirsthandError(f"{LOST} ({type(error).__name__})") from error

        return result

    def close(self) -> None:
        self._closing.close()


def _connect(ray: Any, address: str) -> None:
    options: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}
    if address == "local":
        options |= {"include_dashboard": False, "object_store_memory": OBJECT_STORE_BYTES}
    else:
        _check_reachable(address)
    try:
        with private_home() if address == "local" else nullcontext():
            ray.init(address, **options)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise FirsthandError(f"Ray at {address}: {str(error).strip().splitlines()[0]}") from error


def _check_reachable(address: str) -> None:
    """Fail quickly if nothing listens at a host and port. Ray itself would go on trying for minutes."""
    match = HOST_AND_PORT.fullmatch(address)
    if match is None:
        return
    try:
        socket.create_connection((match["host"], int(match["port"])), CONNECT_TIMEOUT_S).close()
    except (OSError, OverflowError) as error:
        raise FirsthandError(f"no Ray cluster answers at {address}") from error


@contextmanager
def private_home() -> Iterator[None]:
    """Use a temporary home folder with an empty Ray configuration.

    Without that file, a new cluster calls the clouds' metadata addresses, even with its statistics off.
    """
    from huggingface_hub.constants import HF_HOME

    home = mkdtemp(prefix="firsthand-ray-")
    atexit.register(shutil.rmtree, home, ignore_errors=True)  # the file is read some time after the start
    Path(home, "ray_bootstrap_config.yaml").write_text("{}", encoding="utf-8")
    kept = {"PYTHONUSERBASE": site.getuserbase(), "HF_HOME": HF_HOME}  # the workers' packages and models
    with _environment({"HOME": home, "USERPROFILE": home} | kept):
        yield


@contextmanager
def _environment(changes: dict[str, str]) -> Iterator[None]:
    """Set environment variables, and restore them afterwards."""
    before = dict(os.environ)
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            os.environ.pop(name)
        os.environ.update({name: before[name] for name in changes if name in before})
