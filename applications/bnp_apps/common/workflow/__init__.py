"""What Snakemake needs: the plan that a config describes, and the jobs that run it."""
