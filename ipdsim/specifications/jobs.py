"""What an engine is asked to play, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.streams import stream_words
from ipdsim.specifications.match import Match

FREE, SCRAMBLED = -1, -2  # in place of an imposed outcome
SCRAMBLING_NOISE = 0.5


@dataclass(frozen=True)
class Preludes:
    """Rounds that come before a job's own, and are neither marked nor counted.

    Replicate i plays ``rounds[i]`` of them. The outcomes ``outcomes[i]`` are imposed in turn and
    the last is repeated, or there is much noise if they are ``SCRAMBLED``. It then starts the
    random numbers of replicate ``streams[i]`` afresh.
    """

    streams: NDArray[np.int64]
    outcomes: NDArray[np.int64]
    rounds: NDArray[np.int64]


@dataclass(frozen=True)
class Job:
    """Replicates of one match.

    ``marks[i]`` are the numbers of rounds after which replicate i is recorded. The last is the
    greatest, and ends it. Each round counts the sequence of the latest ``order`` outcomes, as a
    number whose first digit is the oldest.
    """

    match: Match
    seed: int
    marks: NDArray[np.int64]
    order: int = 1
    preludes: Preludes | None = None

    @cached_property
    def words(self) -> NDArray[np.uint64]:
        if self.preludes is None:
            return stream_words(self.seed, len(self.marks))
        first = int(self.preludes.streams.min())
        offsets = self.preludes.streams - first
        return stream_words(self.seed, int(offsets.max()) + 1, first)[offsets]

    @property
    def work(self) -> float:
        """Rounds in all."""
        return float(self.marks[:, -1].sum(dtype=float))


@dataclass(frozen=True)
class Record:
    """A job's replicates at their marks.

    ``counts[replicate, mark, sequence]`` covers all rounds so far. ``cooperation[replicate, mark,
    seat]`` is the probability, before noise, with which the seat chose to cooperate in the latest.
    """

    counts: NDArray[np.int64]
    cooperation: NDArray[np.float64]
