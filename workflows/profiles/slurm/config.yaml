# bnp run mine.yaml --profile slurm. Add your site's account or partition with
# --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 200
# The most that one job asks for.
cores: 8
latency-wait: 30
# Each attempt asks for more memory and time, and a chain resumes from its checkpoint.
retries: 2
# Where there are many recordings, this many share one Slurm job.
group-components:
  - recordings=10
# Such a job runs two steps at a time, however many cores the submitting host has.
resources:
  - group_slots=2
set-resource-scopes:
  - group_slots=local
