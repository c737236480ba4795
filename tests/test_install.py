"""The install script on other systems, with pip replaced by a record of its calls."""

import importlib.util
import sys
from types import SimpleNamespace

import pytest
from support import ROOT


@pytest.fixture
def install(monkeypatch):
    """Returns a function that runs the script as on the given system, and returns its exit and pip's calls."""
    spec = importlib.util.spec_from_file_location("install", ROOT / "scripts/install.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)

    def run(system, build, has_torch=False, has_gpu=False, python=(3, 11)):
        calls = []
        interpreter = SimpleNamespace(
            platform=system, version_info=python, argv=["install.py", "."], stderr=sys.stderr, exit=sys.exit
        )
        monkeypatch.setattr(script, "sys", interpreter)
        monkeypatch.setattr(script, "build_of_python", lambda: build)
        monkeypatch.setattr(script, "has_torch", lambda: has_torch)
        monkeypatch.setattr(script, "has_nvidia_gpu", lambda: has_gpu)
        monkeypatch.setattr(script, "pip_install", lambda *arguments, **_: calls.append(arguments[-1]) or True)
        with pytest.raises(SystemExit) as stop:
            script.main()
        return stop.value.code, calls

    return run


@pytest.mark.parametrize(("system", "build"), [("win32", "win-amd64"), ("darwin", "macosx-arm64")])
def test_windows_and_apple_silicon_take_the_ordinary_torch(install, system, build):
    assert install(system, build) == (0, ["."])


def test_linux_takes_cuda_only_with_a_gpu(install):
    _, (torch, package) = install("linux", "linux-x86_64")
    assert torch.endswith("+cpu")
    assert package == "."
    assert install("linux", "linux-x86_64", has_gpu=True) == (0, ["."])


@pytest.mark.parametrize(
    ("system", "build", "cause"), [("darwin", "macosx-x86_64", "Intel Macs"), ("win32", "win-arm64", "Windows on Arm")]
)
def test_a_system_without_a_wheel_of_torch_is_told_so_unless_it_has_its_own(install, system, build, cause):
    message, calls = install(system, build)
    assert cause in message
    assert not calls
    assert install(system, build, has_torch=True) == (0, ["."])


def test_an_old_python_is_refused_before_any_download(install):
    message, calls = install("linux", "linux-x86_64", python=(3, 9))
    assert "3.11" in message
    assert not calls
