"""Draws that numba lacks, table counts and slice sampling."""
