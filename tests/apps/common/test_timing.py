import json

from bnp_apps.common import timing


def test_a_stage_is_counted_less_the_stages_inside_it(tmp_path, monkeypatch):
    monkeypatch.setenv("BNP_TIMINGS", str(tmp_path / "timings"))
    monkeypatch.setattr(timing.time, "perf_counter", iter([0, 1, 3, 4, 8, 10]).__next__)
    with timing.time_stage("features"):
        for _ in range(2):
            with timing.time_stage("read"):
                pass
    monkeypatch.undo()
    lines = map(json.loads, (tmp_path / "timings").read_text().splitlines())
    assert [tuple(line.values()) for line in lines] == [("read", 2), ("read", 4), ("features", 4)]
