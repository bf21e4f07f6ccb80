"""Which rounds are recorded, and the pieces in which an engine hands them over."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.errors import InputError
from ipdsim.core.options import ROUNDS, Count

ROUND = Count("a round in record_rounds", "", 1, 3 * ROUNDS.high)


class Window(NamedTuple):
    """The first and the last round, counted from 1 with the burn-in. None leaves an end open."""

    first: int | None = None
    last: int | None = None


def parse_window(given: Any) -> Window:
    """From ``901:1000``, ``901:``, a pair or a range."""
    if isinstance(given, range) and given.step == 1:
        given = given.start, given.stop - 1
    ends = re.split(r":|\.\.|(?<=\d)\s*-", given) if isinstance(given, str) else given
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise InputError(
            "record_rounds takes the first and the last round, as in 901:1000, or in Python "
            f"(901, 1000), got {given!r}."
        )
    first, last = (None if end is None or not str(end).strip() else ROUND(end) for end in ends)
    if first and last and first > last:
        raise InputError(f"record_rounds must not end before it begins, got {first}:{last}.")
    return Window(first, last)


class Piece(NamedTuple):
    """Rounds in the order of the replicates, and then as played.

    ``cells[:, i]`` has, for the row and then for the column: the action carried out, a weight for
    each action in proportion to its chance before noise, and the state in which it chose.
    """

    replicates: NDArray[np.int64]
    rounds: NDArray[np.int64]
    cells: NDArray[np.float64]


@dataclass(frozen=True)
class Tape:
    """Replicate i is recorded from when ``skipped`` rounds are over until ``ends[i]`` are.

    ``write`` takes pieces of at most ``capacity`` rounds.
    """

    skipped: int
    ends: NDArray[np.int64]
    capacity: int
    write: Callable[[Piece], None]
