"""Likelihood families: statistics, evidence, draws and likelihood arrays."""
