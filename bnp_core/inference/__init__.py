"""Algorithms that serve many models: messages, the chain runner, diagnostics."""
