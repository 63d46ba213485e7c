# Used only with `--software-deployment-method conda`. Jobs always run in Snakemake's own Python,
# so this holds just the one program outside it: ffmpeg, which reads M4A and video.
channels:
  - conda-forge
dependencies:
  - ffmpeg
