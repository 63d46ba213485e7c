"""Clusters and a density for the rows of a table (Dirichlet process mixture)."""
