"""`bnp PIPELINE score`: existing outputs against references, with no fit."""

from pathlib import Path

from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.io.inputs import Input
from bnp_apps.common.io.json_output import write_json
from bnp_apps.common.io.publish import publish_outputs
from bnp_apps.common.pipeline import AnyPipeline, Values


def score_outputs(
    pipeline: AnyPipeline,
    values: Values,
    outputs: list[Input],
    references: list[Input],
    directory: Path,
) -> str:
    """Write metrics.json and scores.csv to `directory`, and return the one-sentence answer."""
    settings = pipeline.select_settings("report", values)
    scores = pipeline.score(outputs, references, settings)
    metrics = {
        "answer": scores.answer,
        **scores.metrics,
        "settings": settings.model_dump(mode="json"),
    }
    with publish_outputs(directory, "score") as scratch:
        write_json(scratch / "metrics.json", metrics)
        write_table(scratch / "scores.csv", scores.columns)
    return scores.answer
