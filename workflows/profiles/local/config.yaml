# Always in force: `profiles/default` links here, and `bnp run` names this folder.
# With these two, the same command goes on after Snakemake itself was killed. The Snakefile takes a
# lock that ends with the process, in place of Snakemake's own, which outlives it.
rerun-incomplete: true
nolock: true
# The default solver takes longer to schedule short jobs than they take to run.
scheduler: greedy
