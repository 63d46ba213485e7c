"""Constituency parsing with an HDP-PCFG, learned from any treebank."""
