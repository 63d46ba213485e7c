"""The real registry, which these tests only read."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from bnp_apps import datasets
from bnp_apps.common.messages import InputError
from bnp_apps.common.workflow.config import load_experiments
from bnp_apps.datasets.download import build_url
from bnp_apps.datasets.registry import (
    WHOLE_REPOSITORY,
    Original,
    find_matching_files,
    get_entry,
    load_registry,
)
from harness.interfaces import ROOT

SETS = sorted(Path(datasets.__file__).parent.glob("sets/*.yaml"))


def test_every_data_set_is_credited_pinned_and_documented():
    page, names = (ROOT / "docs/datasets.md").read_text("utf-8"), []
    for path in SETS:
        data_set = yaml.safe_load(path.read_bytes())
        assert all(data_set[key] for key in ("title", "credit", "licence", "conversion"))
        assert f"`{path.stem}`" in page
        for source in data_set.get("sources", []):
            assert "==" in source.get("wheel", "") or re.fullmatch("[0-9a-f]{40}", source["commit"])
        for name, fields in data_set["files"].items():
            assert fields.keys() <= {"sha256", "size", "from", "convert", "with", "beside"}
            assert re.fullmatch("[0-9a-f]{64}", fields["sha256"])
            names.append(name)
    assert sorted(names) == list(load_registry())


def test_every_entry_fits_its_conversion():
    for file in load_registry().values():
        parents = [item for item in file.made_from if isinstance(item, str)]
        assert {*parents, *file.companions} <= load_registry().keys()
        if file.conversion:
            module, function = file.conversion.split(".")
            convert = getattr(import_module(f"bnp_apps.datasets.convert.{module}"), function)
            inspect.signature(convert).bind(*file.made_from, **file.options)
        else:
            assert [item.sha256 for item in file.made_from] in ([], [file.sha256])


def test_names_directories_and_globs():
    def names(pattern):
        return [file.name for file in find_matching_files(pattern)]

    series = names("mocap/mocap6/series")
    assert len(series) == 6 and series == names("mocap/mocap6/series/") == names("mocap/*/series/*")
    assert names("mocap/mocap6/series/13_*.csv") == series[:3]
    assert names("ramachandran/*.gz") == [
        "ramachandran/angles.tsv.gz",
        "ramachandran/ramalyze.tsv.gz",
    ]
    for pattern in ("", "/", "mocap/mocap", "../mocap", "*.csv"):
        with pytest.raises(InputError, match="no such file"):
            find_matching_files(pattern)
    with pytest.raises(InputError, match=r"Did you mean language_model/ptb.train.txt.gz\?"):
        find_matching_files("language_model/ptb.train.txt")
    with pytest.raises(InputError, match="names 6 files, where one is needed"):
        get_entry("mocap/mocap6/series")


def test_addresses(monkeypatch):
    monkeypatch.delenv("BNP_GITHUB", raising=False)
    assert (
        build_url(Original("a/b", "c", "d/ñ e", None))
        == "https://github.com/a/b/raw/c/d/%C3%B1%20e"
    )
    assert build_url(Original("a/b", "c", WHOLE_REPOSITORY, None)).endswith("/a/b/archive/c.tar.gz")


def test_the_published_experiments_name_only_registered_files(tmp_path, monkeypatch):
    monkeypatch.delenv("BNP_DATA", raising=False)
    monkeypatch.setenv("BNP_CACHE", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    experiments = load_experiments([ROOT / "workflows/config/reproduce.yaml"], {})
    runnable = {item.pipeline.name for item in experiments if not item.skip_reason}
    assert runnable == {item.pipeline.name for item in experiments}
    assert not list(tmp_path.glob("[do]*"))
