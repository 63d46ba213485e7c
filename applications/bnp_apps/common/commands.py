"""The subcommands of `bnp PIPELINE`: fit, apply, score and settings."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bnp_apps.common.command_options import (
    add_shared_options,
    expand_inputs,
    parse_settings,
    parse_stage_settings,
)
from bnp_apps.common.io.publish import publish_outputs
from bnp_apps.common.pipeline import AnyPipeline

# These describe one file, so `apply` does not take them from the model.
_FILE_LAYOUT_KEYS = ("encoding", "delimiter", "decimal", "header_row", "sheet")
_PATHS_HELP = "files, directories or globs"


def add_pipeline_actions(parser: ArgumentParser, pipeline: AnyPipeline) -> None:
    parser.set_defaults(pipeline=pipeline)
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    fit = actions.add_parser("fit", help="Fit a model, and save it in DIR.")
    fit.add_argument("inputs", nargs="+", metavar="INPUT", help=_PATHS_HELP)
    add_shared_options(fit)
    fit.add_argument("--seed", metavar="N", help="fixes every random draw (default 0)")
    fit.set_defaults(action=_run_fit)

    apply = actions.add_parser("apply", help="Use a saved model on other inputs.")
    apply.add_argument("model", type=Path, metavar="MODEL_DIR", help="what `fit` wrote")
    apply.add_argument("inputs", nargs="+", metavar="INPUT", help=_PATHS_HELP)
    add_shared_options(apply)
    apply.set_defaults(action=_run_apply)

    if pipeline.output_suffixes:
        score = actions.add_parser("score", help="Score existing outputs against references.")
        score.add_argument("outputs", nargs="+", metavar="OUTPUT", help=_PATHS_HELP)
        score.add_argument("--references", nargs="+", required=True, metavar="REFERENCE")
        add_shared_options(score)
        score.set_defaults(action=_run_score)

    pipeline.add_actions(actions)
    actions.add_parser("settings", help="List the settings.").set_defaults(action=_list_settings)


def _run_fit(options: Namespace) -> None:
    pipeline = options.pipeline
    seed = [f"seed={options.seed}"] if options.seed is not None else []
    values = parse_settings(pipeline, options.set + seed)
    inputs = expand_inputs(options.inputs, pipeline.suffixes, pipeline.remote_pattern)

    from bnp_apps.common.runner.stages import fit_model

    fit_model(pipeline, values, inputs, options.out, options.threads)
    print(f"Wrote {options.out}")


def _run_apply(options: Namespace) -> None:
    from bnp_apps.common.runner.stages import apply_model, open_model

    pipeline = options.pipeline
    given = parse_stage_settings(pipeline, "apply", options.set)
    inputs = expand_inputs(options.inputs, pipeline.suffixes, pipeline.remote_pattern)
    model, saved_values = open_model(pipeline, options.model)
    excluded = {*_FILE_LAYOUT_KEYS, *pipeline.not_inherited}
    values = {key: value for key, value in saved_values.items() if key not in excluded} | given
    with publish_outputs(
        options.out, f"{pipeline.name} apply", [file.path for file in inputs]
    ) as scratch:
        apply_model(pipeline, values, model, inputs, scratch, options.threads)
    print(f"Wrote {options.out}")


def _run_score(options: Namespace) -> None:
    from bnp_apps.common.runner.scoring import score_outputs

    pipeline = options.pipeline
    values = parse_stage_settings(pipeline, "report", options.set)
    outputs = expand_inputs(options.outputs, pipeline.output_suffixes)
    references = expand_inputs(options.references, pipeline.reference_suffixes)
    print(score_outputs(pipeline, values, outputs, references, options.out))
    print(f"Wrote {options.out}")


def _list_settings(options: Namespace) -> None:
    from bnp_apps.common.settings_reference import format_settings_listing

    print(format_settings_listing(options.pipeline))
