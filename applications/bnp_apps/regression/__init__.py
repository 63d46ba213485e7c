"""Curves and forecasts with predictive intervals (Gaussian process regression)."""
