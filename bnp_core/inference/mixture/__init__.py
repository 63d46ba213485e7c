"""Mixture sampling for any `Family`.

`sampler` has exchangeable rows under a Chinese restaurant process. `weak_limit` has groups of rows
with their own weights over a fixed number of shared components. `posterior` summarizes either.
"""
