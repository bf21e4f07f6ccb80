"""Hidaka's "Recursive Markov Process for Iterated Games with Markov Strategies", as a library.

States and codes count from 0, and the oldest state of a history is its most significant digit.
Matrices act on column vectors. The conditionals of order k are an N x N^k array, with the
distribution of the next state in each column. docs/paper.md lists each result with its function.
"""

from analytic.core.errors import UnsolvableError
from analytic.markov.counting import count_distribution
from analytic.markov.higher_order import (
    compose,
    decomposition,
    factorise,
    marginal,
    sequence_shift,
    shift_by_products,
    shift_by_recursion,
    stationary_marginal,
    stationary_vector,
    transition_by_operators,
    transition_matrix,
)
from analytic.markov.operators import (
    branching,
    commutation,
    cycling,
    decode,
    encode,
    marginalisation,
    reversal,
    successor_codes,
)
from analytic.markov.recursive import RecursiveProcess, recursive_process
from analytic.paper.definitions import Learners, is_prisoners_dilemma

__all__ = [
    "Learners",
    "RecursiveProcess",
    "UnsolvableError",
    "branching",
    "commutation",
    "compose",
    "count_distribution",
    "cycling",
    "decode",
    "decomposition",
    "encode",
    "factorise",
    "is_prisoners_dilemma",
    "marginal",
    "marginalisation",
    "recursive_process",
    "reversal",
    "sequence_shift",
    "shift_by_products",
    "shift_by_recursion",
    "stationary_marginal",
    "stationary_vector",
    "successor_codes",
    "transition_by_operators",
    "transition_matrix",
]
