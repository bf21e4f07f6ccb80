"""What a verb declares, and the arguments and options that verbs share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import ipdsim
from ipdsim.core import options
from ipdsim.core.options import Option
from ipdsim.core.results import Result
from ipdsim.specifications.run import ENDING, SEAT_NOISE

if TYPE_CHECKING:
    from ipdsim.verbs.method import Method


@dataclass(frozen=True)
class Verb:
    """A command is ``call(*arguments, **options)``, with every option checked or at its default.

    The command line adds ``--rules``, and ``--json`` and ``--plot`` unless the verb ``prints``
    for itself. With ``--plot`` the call also gets the keywords ``for_plot``. Once the result is
    printed, ``verdict`` may raise, or return False for the exit status 1.
    """

    call: Callable[..., Result | None]
    arguments: Sequence["Argument"] = ()
    options: Sequence[Option] = ()
    methods: Sequence["Method"] = ()
    for_plot: Mapping[str, Any] = field(default_factory=dict)
    verdict: Callable[[Any], bool] = lambda result: True
    prints: bool = False
    help: str | None = None  # of a member of a group


REQUIRED: Any = ...  # as the default of an argument or an option


@dataclass(frozen=True, kw_only=True)
class Argument(Option):
    """Text that is known by its place. The last may take ``many`` words, each an argument."""

    default: Any = REQUIRED


PAIR = (
    Argument("A", "The row player, such as tft or learner:alpha=0.8,beta=1."),
    Argument("B", "The column player. The default is a copy of A.", default=None),
)
GAME = Option(
    "game",
    "A name such as stag-hunt or donation:b=3,c=1, payoffs such as R=3,S=0,T=5,P=1, or a file. "
    "To name its cooperative action: FILE:cooperative=NAME.",
    default=options.DEFAULT_GAME,
)
MATCH = GAME, SEAT_NOISE


def on_match(name: str) -> Callable[..., Result]:
    """The call of the public function of this name, for a verb with ``PAIR`` and ``MATCH``."""

    def call(row: str, column: str | None, *, game: str, noise: Any, **keywords: Any) -> Result:
        function: Callable[..., Result] = getattr(ipdsim, name)
        return function(ipdsim.Match(row, column, game=game, noise=noise), **keywords)

    return call


def noting(option: Option, note: str) -> Option:
    """The option with a further sentence of help."""
    return replace(option, help=f"{option.help} {note}")


SOLVED_ENDING = noting(options.ROUNDS, "The default is the long run."), *ENDING[1:]
