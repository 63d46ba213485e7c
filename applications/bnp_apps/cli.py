"""The `bnp` command. Each subcommand imports what it needs, so that `--help` is quick."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from bnp_apps import __version__
from bnp_apps.common.pipeline_registry import PIPELINE_NAMES, get_pipeline, get_pipeline_summary
from bnp_apps.common.runner.program import run_as_program


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments[:1] == ["run"] and arguments[1:2] not in (["-h"], ["--help"]):
        return run_as_program(lambda: _run_workflow(arguments[1:]))
    return run_as_program(lambda: _run_command(arguments))


def _run_command(arguments: list[str]) -> None:
    options = _build_parser("".join(arguments[:1])).parse_args(arguments)
    options.action(options)


def _build_parser(selected_command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("bnp", description="Bayesian nonparametric pipelines.")
    parser.add_argument("--version", action="version", version=f"bnp-suite {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="Run a config's experiments and write their reports.")
    run.add_argument("config", nargs="*", help="by default ./bnp.yaml, or else the demo")
    run.add_argument("flags", nargs="*", help="Snakemake's own flags and targets")

    init = commands.add_parser("init", help="Write a bnp.yaml for these files.")
    init.add_argument("pipeline", choices=PIPELINE_NAMES)
    init.add_argument("inputs", nargs="+", metavar="INPUT", help="files, directories or globs")
    init.set_defaults(action=_write_config)

    data = commands.add_parser("data", help="List the public data sets' files, or fetch them.")
    data.add_argument("names", nargs="*", metavar="NAME", help="files, directories or globs")
    data.add_argument("--fetch", action="store_true", help="download what is missing; check all")
    data.set_defaults(action=_list_data)

    for name in PIPELINE_NAMES:
        summary = get_pipeline_summary(name)
        command = commands.add_parser(name, help=summary, description=summary)
        if name == selected_command:
            from bnp_apps.common.commands import add_pipeline_actions

            add_pipeline_actions(command, get_pipeline(name))
    return parser


def _write_config(options: argparse.Namespace) -> None:
    from bnp_apps.common.workflow.starter import write_starter_config

    write_starter_config(get_pipeline(options.pipeline), options.inputs, Path("bnp.yaml"))
    print("Wrote bnp.yaml. Start it with: bnp run")


def _list_data(options: argparse.Namespace) -> None:
    from bnp_apps.datasets.listing import list_files

    list_files(options.names, options.fetch)


def _run_workflow(arguments: list[str]) -> int:
    from bnp_apps.common.workflow.launch import launch_workflow

    return launch_workflow(arguments)
