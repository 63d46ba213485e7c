import pytest

from bnp_apps.common.io.publish import publish_outputs
from bnp_apps.common.messages import InputError


def read_contents(directory):
    return {path.name: path.read_text() for path in directory.glob("[!.]*")}


def publish_files(directory, files, **options):
    with publish_outputs(directory, **options) as scratch:
        for name, text in files.items():
            (scratch / name).write_text(text)


def test_a_failure_leaves_nothing_behind(tmp_path):
    with pytest.raises(OSError, match="No space"), publish_outputs(tmp_path / "new/out") as scratch:
        (scratch / "half").write_text("ha")
        raise OSError(28, "No space left on device")
    assert not list(tmp_path.iterdir())


def test_only_unedited_outputs_are_replaced(tmp_path):
    (tmp_path / "user").write_text("precious")
    publish_files(tmp_path, {"output": "1", "edited": "1"})
    (tmp_path / "edited").write_text("corrected")
    for name in ("user", "edited"):
        with pytest.raises(InputError, match=name):
            publish_files(tmp_path, {"output": "3", name: "3"})
        assert read_contents(tmp_path)["output"] == "1"
    publish_files(tmp_path, {"output": "2"})
    assert read_contents(tmp_path) == {"user": "precious", "edited": "corrected", "output": "2"}


def test_a_rerun_removes_only_the_unedited_outputs_of_the_same_command(tmp_path):
    publish_files(tmp_path, {"model": "1", "shared": "1"}, command="fit")
    publish_files(tmp_path, dict.fromkeys(["stale", "edited", "input"], "2"), command="apply")
    (tmp_path / "edited").write_text("corrected")
    publish_files(tmp_path, {"shared": "3"}, command="apply", keep=[tmp_path / "input"])
    expected = {"model": "1", "shared": "3", "edited": "corrected", "input": "2"}
    assert read_contents(tmp_path) == expected
    publish_files(tmp_path, {"model": "4"}, command="fit")
    assert read_contents(tmp_path) == expected | {"model": "4"}
