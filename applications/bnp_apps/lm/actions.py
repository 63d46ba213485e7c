"""The subcommands `interpolate`, `prune` and `rescore`. Each imports its numerical code lazily."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path
from typing import Any

from bnp_apps.common.command_options import add_shared_options, expand_inputs, split_assignments
from bnp_apps.common.io.publish import publish_outputs
from bnp_apps.common.io.table_settings import TABLE_SUFFIXES
from bnp_apps.common.settings import Settings, reject_unknown_keys, validate_settings
from bnp_apps.lm.settings import SUFFIXES, Interpolate, Prune, Rescore

_MODEL_HELP = "an ARPA file, or the directory that `fit` wrote"


def add_actions(actions: _SubParsersAction[ArgumentParser]) -> None:
    def add_action(name: str, summary: str, settings_class: type[Settings]) -> ArgumentParser:
        keys = " ".join(
            f"{key}: {field.description}" for key, field in settings_class.model_fields.items()
        )
        parser = actions.add_parser(name, help=summary, epilog=f"Settings. {keys}")
        count = "+" if settings_class is Interpolate else 1
        parser.add_argument("models", nargs=count, type=Path, metavar="MODEL", help=_MODEL_HELP)
        add_shared_options(parser)
        parser.set_defaults(action=_run_combine, settings_class=settings_class)
        return parser

    add_action("interpolate", "Mix models into one ARPA file.", Interpolate)
    add_action("prune", "Reduce a model to `max_ngrams` n-grams.", Prune)
    rescore = add_action("rescore", "Rank the hypotheses of n-best lists.", Rescore)
    rescore.add_argument("inputs", nargs="+", metavar="NBEST", help="files, directories or globs")
    rescore.set_defaults(action=_run_rescore)


def _parse_settings(options: Namespace) -> Any:
    given = split_assignments(options.set)
    reject_unknown_keys(given, options.settings_class.model_fields, "--set")
    return validate_settings(options.settings_class, given, "--set")


def _run_combine(options: Namespace) -> None:
    settings, pipeline = _parse_settings(options), options.pipeline

    from bnp_apps.common.messages import collect_notes
    from bnp_apps.common.runner.stages import write_model
    from bnp_apps.lm.combine import combine_models

    with publish_outputs(options.out, "lm combine", options.models) as scratch:
        with collect_notes() as notes:
            model = combine_models(options.models, settings, scratch)
        values = pipeline.resolve_settings({}, Path(), pipeline.name) | {
            "order": len(model.language_model.layers),
            "tokenization": model.tokenization,
            "max_ngrams": settings.max_ngrams,
        }
        write_model(pipeline, values, model, {"notes": notes}, scratch, options.threads)
    print(f"Wrote {options.out}")


def _run_rescore(options: Namespace) -> None:
    settings = _parse_settings(options)
    inputs = expand_inputs(options.inputs, (*SUFFIXES, *TABLE_SUFFIXES, ".nbest"))

    from bnp_apps.lm.loading import open_model
    from bnp_apps.lm.rescore import rescore_lists

    with publish_outputs(options.out, "lm rescore", [file.path for file in inputs]) as scratch:
        rescore_lists(open_model(options.models[0]), inputs, settings, scratch, options.threads)
    print(f"Wrote {options.out}")
