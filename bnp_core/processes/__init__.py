"""Stochastic processes: draws, log densities and hyperparameter moves."""
