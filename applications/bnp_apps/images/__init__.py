"""Segments of photographs, however many (spatially dependent Pitman-Yor process)."""
