"""How much is played, and by what (``Run``)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ipdsim.core import options
from ipdsim.core.frozen import settle
from ipdsim.specifications.match import Horizon, parse_noise

SEAT_NOISE = options.Parsed(
    "noise", f"{options.NOISE.help} 0.01,0.05 gives each seat its own.", parse_noise, default=0
)
ENDING = options.ROUNDS, options.BURN_IN, options.CONTINUATION
# These say how a result is come by. A study has one of each, and no axis moves them.
EXECUTION = options.SEED, options.ENGINE, options.THREADS
OPTIONS = *ENDING, options.ORDER, options.REPLICATES, *EXECUTION


@dataclass(frozen=True, kw_only=True)
class Run:
    """The checked options of all that simulates. None leaves the choice to the ``Plan``."""

    rounds: int | None = None
    burn_in: int = 0
    continuation: float | None = None
    order: int = 1
    replicates: int | None = None
    seed: int | None = None
    engine: str = "auto"
    threads: int | None = None
    progress: bool = True

    def __post_init__(self) -> None:
        for option in OPTIONS:
            if (value := getattr(self, option.name)) is not option.default:
                settle(self, **{option.name: option(value)})

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Run":
        """The run among other keywords, such as the ``locals()`` of a public function."""
        return cls(**{name: keywords[name] for name in cls.__annotations__ if name in keywords})

    def horizon(self, default_rounds: int | None = None) -> Horizon:
        """What is counted. If no end is given: these rounds, or else the long run."""
        rounds = self.rounds or (default_rounds if self.continuation is None else None)
        return Horizon(rounds, self.burn_in, self.continuation, self.order)


DEFAULT_RUN = Run()
