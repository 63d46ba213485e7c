from bnp_core.compilation.source_hash import compute_source_hash


rule processes:
    """A gallery that sets draws from each process beside its theory."""
    output:
        report("results/processes/report.html", category="processes"),
    log:
        "results/processes/gallery.log",
    params:
        python=PYTHON,
        code=compute_source_hash("bnp_apps.common.report.gallery"),
    conda:
        "environment.yaml"
    shell:
        "{params.python:q} -P -m bnp_apps.common.report.gallery {output:q} 2> {log:q}"
