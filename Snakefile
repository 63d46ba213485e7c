"""Every pipeline on the bundled data, or with --configfile on the user's own."""

from snakemake.utils import min_version

from bnp_apps.common.pipeline_registry import PIPELINE_NAMES
from bnp_apps.common.workflow.session import create_plan, finish_run, start_run

min_version("9.27")

plan = create_plan(workflow.config_settings.configfiles, workflow.config_settings.config)


rule all:
    input:
        plan.list_reports(),
        "results/index.html",
        "results/.indexed",
    default_target: True


include: "workflows/common.smk"
include: "workflows/datasets.smk"
include: "workflows/processes.smk"


for name in PIPELINE_NAMES:

    include: f"workflows/{name}.smk"


onstart:
    start_run(plan)


onsuccess:
    finish_run()


onerror:
    finish_run(failed=True)
