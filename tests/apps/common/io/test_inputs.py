from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnp_apps.common.io.inputs import assign_unique_names, find_inputs
from bnp_apps.common.io.publish import publish_outputs
from bnp_apps.common.messages import InputError, collect_notes


def test_directories_and_globs_expand_and_report_skipped_files(tmp_path):
    for name in ("a/walk.csv", "b/Walk.CSV.gz", "b/run [1].v2.csv", "b/notes.pdf", "b/._run.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    with publish_outputs(tmp_path / "b") as scratch:
        (scratch / "run.labels.csv").touch()
    with collect_notes() as notes:
        results = find_inputs(["a/*.csv", "b", "b/run [1].v2.csv"], tmp_path, [".csv"])
    assert [file.name for file in results] == ["a_walk", "b_Walk", "run [1].v2"]
    assert "1 × .pdf" in notes[0]
    with pytest.raises(InputError, match="no such file"):
        find_inputs(["c/*.csv"], tmp_path, [".csv"])


@given(st.sets(st.from_regex(r"([ab]/)?[aA](_[a2]){0,2}\.(csv|tsv)", fullmatch=True), max_size=12))
def test_no_two_inputs_share_a_name(paths):
    named = assign_unique_names([Path(path) for path in sorted(paths)], [".csv", ".tsv"])
    assert len({file.name.lower() for file in named}) == len(paths)
