"""Readers of motion files. `formats.read_recording` picks the right one."""
