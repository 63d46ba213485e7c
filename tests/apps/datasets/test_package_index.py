import os

import pytest

from bnp_apps.datasets.package_index import build_pip_environment

URL, OTHER_URL = "http://127.0.0.1/first?token=a", "http://127.0.0.1/second"


@pytest.fixture(autouse=True)
def empty_configuration(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "value"),
    [("UV_DEFAULT_INDEX", URL), ("UV_DEFAULT_INDEX", f"mirror={URL}"), ("UV_INDEX_URL", URL)],
)
def test_uv_variables_set_the_index_unless_pip_has_one(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert build_pip_environment()["PIP_INDEX_URL"] == URL
    monkeypatch.setenv("PIP_INDEX_URL", OTHER_URL)
    assert build_pip_environment()["PIP_INDEX_URL"] == OTHER_URL


@pytest.mark.parametrize(
    ("path", "table"),
    [("uv.toml", "index"), ("config/uv/uv.toml", "index"), ("pyproject.toml", "tool.uv.index")],
)
def test_uv_files_set_the_indexes(tmp_path, path, table):
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    text = f'[[{table}]]\nurl = "{URL}"\ndefault = true\n[[{table}]]\nurl = "{OTHER_URL}"\n'
    (tmp_path / path).write_text(text)
    environment = build_pip_environment()
    assert (environment["PIP_INDEX_URL"], environment["PIP_EXTRA_INDEX_URL"]) == (URL, OTHER_URL)
