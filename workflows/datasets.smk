"""`dataset:` entries. Only the files that a requested job reads are fetched."""

from bnp_apps.datasets.registry import get_entry


rule fetch:
    """Get a checked copy of a registry file: from BNP_DATA, the cache, or its public source."""
    output:
        "results/.datasets/{name}",
    log:
        "results/.fetch-logs/{name}.log",
    localrule: True
    params:
        python=PYTHON,
        checksum=lambda wildcards: get_entry(wildcards.name).sha256,
    conda:
        "environment.yaml"
    shell:
        "{params.python:q} -P -m bnp_apps.common.workflow.staging {wildcards.name:q} {log:q}"
