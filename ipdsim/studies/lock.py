"""Keeping a second sweep out of a folder, where the file system can."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from ipdsim.core.errors import InputError

LOCK = ".lock"
LOCK_SECONDS = 5  # a network file system may hold a killed run's lock for a moment longer


@contextmanager
def locked(folder: Path) -> Iterator[bool]:
    """Hold the folder's lock and yield True, or yield False if it can have none.

    A marker file is no substitute: it would outlast a killed run, and bar the run that resumes it.
    """
    if not _has_locks(folder):
        yield False
        return
    try:
        held = filelock.FileLock(folder / LOCK).acquire(timeout=LOCK_SECONDS)
    except filelock.Timeout:
        raise InputError(
            f"another sweep is writing to {folder}. Wait for it to end, or stop it."
        ) from None
    with held:
        yield True


def _has_locks(folder: Path) -> bool:
    """Tried on a file that nobody else can hold, as file systems refuse with various errors."""
    if sys.platform != "win32":
        import fcntl

        with tempfile.TemporaryFile(dir=folder) as file:
            try:
                fcntl.flock(file.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                return False
    return True
