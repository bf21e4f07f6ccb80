"""The parameter types that commands share, made from the definitions in ``ipdsim.core.options``."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from cyclopts import Parameter, Token

from ipdsim.core import options


class Option(Protocol):
    """Anything in ``ipdsim.core.options``."""

    @property
    def help(self) -> str: ...

    def __call__(self, value: Any) -> Any: ...


def checked(read: Callable[[str], Any], help: str, **settings: Any) -> Parameter:
    """A parameter whose text goes through ``read``, which may raise InputError."""

    def convert(_: type, tokens: Sequence[Token]) -> Any:
        return read(tokens[0].value)

    return Parameter(converter=convert, help=help, n_tokens=1, **settings)


def parameter(option: Option, **settings: Any) -> Parameter:
    """The command-line form of an option, with the option's own help and messages."""
    return checked(option, option.help, **settings)


Row = Annotated[
    str,
    Parameter(name="A", help="The row player, such as tft or learner:alpha=0.8,beta=1."),
]
Column = Annotated[
    str | None, Parameter(name="B", help="The column player. The default is a copy of A.")
]
GameText = Annotated[
    str,
    Parameter(
        help="A name such as stag-hunt or donation:b=3,c=1, payoffs such as R=3,S=0,T=5,P=1, "
        "or a file. To name its cooperative action: FILE:cooperative=NAME."
    ),
]
Noise = Annotated[float, parameter(options.NOISE)]
Rounds = Annotated[int | None, parameter(options.ROUNDS)]
BurnIn = Annotated[int, parameter(options.BURN_IN)]
Continuation = Annotated[float | None, parameter(options.CONTINUATION)]
Order = Annotated[int, parameter(options.ORDER)]
Replicates = Annotated[
    int | None,
    checked(
        options.REPLICATES,
        f"{options.REPLICATES.help} The default is {options.DEFAULT_REPLICATES}, "
        "or more if they end at random.",
    ),
]
Seed = Annotated[int | None, parameter(options.SEED)]
Engine = Annotated[str, parameter(options.ENGINE)]
Threads = Annotated[int | None, parameter(options.THREADS)]
Method = Annotated[str, parameter(options.METHOD)]
ShiftLength = Annotated[float | None, checked(options.shift_length, options.K.help)]
Level = Annotated[float, parameter(options.LEVEL)]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Run:
    """The options of every command that simulates. Pass them on as ``**vars(run)``."""

    rounds: Annotated[Rounds, Parameter(show_default=lambda _: options.DEFAULT_ROUNDS)] = None
    replicates: Replicates = None
    burn_in: BurnIn = 0
    continuation: Continuation = None
    seed: Seed = None
    engine: Engine = "auto"
    threads: Threads = None


DEFAULT_RUN = Run()
