import json
import os
import subprocess
import sys

import pytest

NAME = "杯子 Łyżka"


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_redirected_output_keeps_any_name(small_memory, encoding):
    def run_redirected(*arguments):
        command = [sys.executable, "-m", "firsthand", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding})

    small_memory.rename(NAME, object=1)
    assert NAME in run_redirected("show", small_memory.path).stdout.decode()
    assert NAME in run_redirected("ask", small_memory.path, "when", "--object", "cup").stderr.decode()
    answer = run_redirected("ask", small_memory.path, "when", "--object", 1, "--json").stdout
    assert json.loads(answer.decode(encoding))["match"]["name"] == NAME
