"""Hidaka's encoder, and the sparse matrices of his Definition 4, for any number of states N.

States and codes count from 0, where the paper counts from 1. The code of a sequence is that
sequence read as a number in base N, so its first, oldest state is the most significant digit. A
vector of length N^k is a distribution of k digits, and every matrix acts on it from the left.
``conditionals`` is the paper's tuple: an N x N^k array whose column i is the distribution of the
next state after the history with code i.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csc_array

from analytic.core.arrays import Floats, Indices
from analytic.core.errors import UnsolvableError
from analytic.markov.checks import MAX_SPARSE_ENTRIES, conditional, sequences, whole

MAX_DIGITS = 10_000


def encode(sequence: Iterable[int], states: int) -> int:
    """The code of a sequence of states: the paper's encoder h, less 1, and with the power k - j.

    Parameters
    ----------
    sequence : iterable of int
        States from 0 to N - 1, oldest first. They are read as a number in base N.
    states : int
        The number of states N, at least 2.

    Examples
    --------
    >>> from analytic import paper
    >>> paper.encode([1, 0, 3], states=4)
    19
    """
    code, states = 0, whole("states", states, 2)
    for state in sequence:
        code = code * states + whole("a state", state, 0, states - 1)
    return code


def decode(code: int, states: int, k: int) -> tuple[int, ...]:
    """The sequence of k states that has this code.

    Parameters
    ----------
    code : int
        From 0 to N^k - 1.
    states : int
        The number of states N, at least 2.
    k : int
        The length of the sequence, which is given oldest first.

    Examples
    --------
    >>> from analytic import paper
    >>> paper.decode(19, states=4, k=3)
    (1, 0, 3)
    """
    states, k = whole("states", states, 2), whole("k", k, 0, MAX_DIGITS)
    code = whole("code", code, 0, states**k - 1)
    return tuple(code // states**power % states for power in reversed(range(k)))


def successor_codes(code: int, states: int, k: int) -> list[int]:
    """The set H: the codes that can follow, as the oldest state drops out and a new one joins.

    Parameters
    ----------
    code : int
        The code of a history, from 0 to N^k - 1.
    states : int
        The number of states N, at least 2.
    k : int
        The length of a history, at least 1.

    Examples
    --------
    >>> from analytic import paper
    >>> paper.successor_codes(1, states=2, k=2)  # 01 becomes 10 or 11
    [2, 3]
    """
    kept = decode(code, states, whole("k", k, 1))[1:]
    return [encode((*kept, state), states) for state in range(states)]


def commutation(n: int, m: int) -> csc_array:
    """C_{n,m}, which takes kron(x, y) to kron(y, x), for x of length m and y of length n.

    Parameters
    ----------
    n, m : int
        The lengths of y and of x, at least 1.

    Examples
    --------
    >>> import numpy as np
    >>> from analytic import paper
    >>> x, y = [1, 10], [1, 2, 3]
    >>> (paper.commutation(3, 2) @ np.kron(x, y)).tolist()
    [1.0, 10.0, 2.0, 20.0, 3.0, 30.0]
    """
    n, m = whole("n", n, 1), whole("m", m, 1)
    if n * m > MAX_SPARSE_ENTRIES:
        raise UnsolvableError(f"n times m must be at most {MAX_SPARSE_ENTRIES:,}, got {n * m:,}.")
    return _sending(np.arange(n * m).reshape(n, m).T.ravel(), n * m)


def marginalisation(states: int, k: int, m: int) -> csc_array:
    """M_m^(k), which sums out the digit that follows the first m of k + 1.

    Parameters
    ----------
    states : int
        The number of states N, at least 2.
    k : int
        The digits that remain.
    m : int
        The digits before the one that is summed out, from 0 to k.

    Examples
    --------
    >>> from analytic import paper
    >>> (paper.marginalisation(2, k=1, m=1) @ [0.1, 0.2, 0.3, 0.4]).round(6).tolist()
    [0.3, 0.7]
    """
    k, m = whole("k", k, 0), whole("m", m, 0, k)
    codes = np.arange(sequences(states, k + 1, MAX_SPARSE_ENTRIES))
    after = states ** (k - m)
    return _sending(codes // (after * states) * after + codes % after, states**k)


def branching(conditionals: ArrayLike, m: int | None = None) -> csc_array:
    """B_m^(k), which draws a new digit and puts it after the first m of k: by default, last.

    Parameters
    ----------
    conditionals : array [next state, history]
        The chances of the next of N states after each of the N^k histories, in the order of
        ``encode``. Each column adds up to 1.
    m : int, optional
        The digits before the new one, from 0 to k.

    Examples
    --------
    >>> from analytic import paper
    >>> (paper.branching([[0.9, 0.4], [0.1, 0.6]]) @ [0.5, 0.5]).tolist()
    [0.45, 0.05, 0.2, 0.3]
    """
    tuple_, states, k = conditional(conditionals)
    sequences(states, k + 1, MAX_SPARSE_ENTRIES)
    after = states ** (k - whole("m", k if m is None else m, 0, k))
    before, rest = np.divmod(np.arange(states**k), after)
    rows = (before * states + np.arange(states)[:, None]) * after + rest
    return spreading(tuple_, rows, states ** (k + 1))


def cycling(states: int, k: int, m: int) -> csc_array:
    """C_m^(k), which moves the last m of k digits to the front. Any whole m counts modulo k.

    Parameters
    ----------
    states : int
        The number of states N, at least 2.
    k : int
        The number of digits.
    m : int
        How many of them move.

    Examples
    --------
    >>> from analytic import paper
    >>> int(paper.cycling(2, k=3, m=1).toarray()[:, 1].argmax())  # 001 becomes 100
    4
    """
    sequences(states, k, MAX_SPARSE_ENTRIES)
    m = whole("m", m) % max(k, 1)
    return commutation(states**m, states ** (k - m))


def reversal(states: int, k: int) -> csc_array:
    """Reverses k digits, and so goes between the two orders that the paper uses.

    Parameters
    ----------
    states : int
        The number of states N, at least 2.
    k : int
        The number of digits.

    Examples
    --------
    >>> from analytic import paper
    >>> (paper.reversal(2, k=2) @ [0.1, 0.2, 0.3, 0.4]).tolist()
    [0.1, 0.3, 0.2, 0.4]
    """
    size = sequences(states, k, MAX_SPARSE_ENTRIES)
    return _sending(np.arange(size).reshape([states] * k).T.ravel(), size)


def spreading(weights: Floats, rows: Indices, height: int) -> csc_array:
    """The matrix whose column j has weights[:, j] in the rows rows[:, j]."""
    each, width = weights.shape
    columns = weights.T.flatten(), rows.T.flatten(), each * np.arange(width + 1)
    return csc_array(columns, shape=(height, width))


def _sending(rows: Indices, height: int) -> csc_array:
    return spreading(np.ones((1, len(rows))), rows[None], height)
