"""Densities of protein backbone angles, given each residue's type and its neighbours."""
