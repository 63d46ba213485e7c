"""Runs a pipeline's stages: checkpoints, worker processes and scoring."""
