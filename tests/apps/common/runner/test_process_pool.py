import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from bnp_apps.common.messages import InputError, collect_notes, log_note
from bnp_apps.common.runner.process_pool import map_in_processes


@pytest.mark.parametrize("workers", [1, 2])
def test_results_keep_their_order_and_notes_come_back(workers):
    def square(number):
        log_note(f"saw {number}")
        return number**2

    with collect_notes() as notes:
        assert map_in_processes(square, [3, 1, 2], workers) == [9, 1, 4]
    assert notes == ["saw 1", "saw 2", "saw 3"]


def test_an_input_error_is_propagated_and_stops_the_other_work():
    def read(name):
        if name == "endless":
            time.sleep(600)
        if name == "large":
            return bytes(10**7)
        raise InputError(name, "it is empty", "Check it.")

    with pytest.raises(InputError, match=r"^a\.wav: it is empty\. Check it\.$"):
        map_in_processes(read, ["large", "a.wav", "large", "endless"], 3)


def test_a_worker_that_dies_is_an_error_and_no_hang():
    with pytest.raises(InputError, match="a worker process died"):
        map_in_processes(os._exit, [9, 9], 2)


def test_workers_end_when_their_parent_is_killed():
    program = (
        "import os, time; from bnp_apps.common.runner.process_pool import map_in_processes;"
        "map_in_processes(lambda _: (os.write(1, b'.'), time.sleep(600)), [1, 2], 2)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.read(2) == b".."
        parent.kill()
        # The pipe closes only once every worker has gone.
        assert parent.communicate(timeout=60)[0] == b""


def test_workers_are_spawned_and_ignore_modules_in_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "joblib.py").write_text("raise ImportError")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "set_in_parent", True, raising=False)
    states = map_in_processes(
        lambda _: (hasattr(os, "set_in_parent"), [path.name for path in Path().iterdir()]),
        [1, 2],
        2,
    )
    assert states == [(False, ["joblib.py"])] * 2
