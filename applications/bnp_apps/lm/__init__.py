"""Pitman-Yor n-gram language models: ARPA files, scores and generated text."""
