"""Messages for users: input errors, and notes on what was skipped or is uncertain."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

LOGGER = logging.getLogger("bnp")
_collectors: list[list[str]] = []


class InputError(ValueError):
    """Input that cannot be used. `location` names the file and the position in it."""

    def __init__(self, location: object, cause: str, remedy: str) -> None:
        super().__init__(str(location), cause, remedy)  # so that it can be pickled

    def __str__(self) -> str:
        location, cause, remedy = self.args
        return f"{location}: {cause.rstrip('.')}. {remedy}"


def log_note(message: str) -> None:
    """Log a warning, and record it for the report: what was skipped, how much, and why."""
    LOGGER.warning(message)
    record_notes([message])


def record_notes(messages: list[str]) -> None:
    """Add notes that were already logged to the innermost `collect_notes` block."""
    if _collectors:
        _collectors[-1].extend(messages)


@contextmanager
def collect_notes() -> Iterator[list[str]]:
    """The notes made within the block, sorted so that threads cannot change their order."""
    notes: list[str] = []
    _collectors.append(notes)
    try:
        yield notes
    finally:
        _collectors.pop()
        notes.sort()
