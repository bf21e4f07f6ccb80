"""How a question is put to a solver, and how a solver tries its methods in order."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol, TypeVar

from analytic.core.arrays import Floats
from analytic.core.errors import RoundingError, UnresolvedError
from analytic.markov.chain import Span
from analytic.markov.models import Direct
from analytic.solver.lock_in import States
from analytic.solver.refinement import Estimate

T = TypeVar("T")


@dataclass(frozen=True)
class Question:
    """What to ask of a model, about these rounds or with None the long run."""

    answer: Callable[[Direct], Floats]
    span: Span | None
    aim: float = 0  # an error that is good enough
    order: int | None = None  # if it asks for frequencies, which some methods give with no model
    tolerance: float | None = None  # the error that was asked for, in place of the default


class Solver(Protocol):
    """Finds the models of one match, and what is slow in it."""

    def estimate(self, question: Question) -> Estimate: ...

    def models(self, span: Span | None) -> Iterable[Direct]:
        """Ever finer models for questions about this span. An exact one comes alone."""

    def relaxation_time(self) -> float | None: ...

    def states(self) -> States | None: ...


def first_answer(methods: Mapping[str, Callable[[], T]]) -> tuple[str, T]:
    """The name and answer of the first method that does not refuse, or else all their reasons."""
    refusals = {}
    for name, method in methods.items():
        try:
            return name, method()
        except UnresolvedError as refusal:
            refusals[name] = refusal.with_traceback(None)  # whose frames hold large arrays
    *earlier, last = refusals.values()
    if not earlier or isinstance(last, RoundingError):  # which has a remedy of its own
        raise last
    reasons = (
        f"{name} ({str(why).rstrip('.') or 'no convergence'})" for name, why in refusals.items()
    )
    raise UnresolvedError(f"no method answers. Tried {'; '.join(reasons)}.")
