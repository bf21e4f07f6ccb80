"""A k-th order process from its conditional probabilities: Hidaka's sections 3.1 and 4.

Every argument and result has the oldest state as its most significant digit (see ``operators``).
Equation (5) and Proposition 1 hold in the opposite order, so they reverse the digits on the way in
and out. ``tuples`` are the conditionals of the orders m, m + 1, ..., k.

These follow the paper's formulas, at a cost of N^k. ``solve`` uses ``shift.shift_matrix`` instead.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csc_array
from scipy.sparse.csgraph import connected_components

from analytic.core.arrays import Floats, Indices, log
from analytic.core.errors import UnsolvableError
from analytic.markov.averages import is_eliminated, occupation, relaxation_time
from analytic.markov.checks import (
    MAX_SPARSE_ENTRIES,
    conditional,
    distributions,
    order_of,
    sequences,
    whole,
)
from analytic.markov.finite import FiniteChain
from analytic.markov.operators import (
    branching,
    commutation,
    cycling,
    marginalisation,
    reversal,
    spreading,
)

SLOWEST = 1e4  # steps of relaxation, up to which iteration is right to 1e-10


def transition_matrix(conditionals: ArrayLike) -> csc_array:
    """Q^(k) of Definition 3: column j is the distribution of the history that follows history j.

    Parameters
    ----------
    conditionals : array [next state, history]
        The chances of the next of N states after each of the N^k histories, in the order of
        ``encode``. Each column adds up to 1.

    Examples
    --------
    >>> from analytic import paper
    >>> second = [[0.8, 0.5, 0.7, 0.2], [0.2, 0.5, 0.3, 0.8]]  # after 00, 01, 10, 11
    >>> paper.transition_matrix(second).toarray()[:, 1].tolist()
    [0.0, 0.0, 0.5, 0.5]
    """
    tuple_, successors = _process(conditionals)
    return spreading(tuple_, successors, tuple_.shape[1])


def decomposition(conditionals: ArrayLike) -> tuple[csc_array, csc_array]:
    """Equation (5): C_{N,N^(k-1)}, and the blocks Q_i on a diagonal.

    With R the ``reversal``, their product is R Q^(k) R.

    Parameters
    ----------
    conditionals : array [next state, history]
        The chances of the next of N states after each of the N^k histories, in the order of
        ``encode``. Each column adds up to 1.

    Examples
    --------
    >>> from analytic import paper
    >>> second = [[0.8, 0.5, 0.7, 0.2], [0.2, 0.5, 0.3, 0.8]]  # after 00, 01, 10, 11
    >>> permutation, blocks = paper.decomposition(second)
    >>> blocks.toarray()[:2, :2].tolist()
    [[0.8, 0.7], [0.2, 0.3]]
    """
    tuple_, states, k = _reversed(conditionals)
    rows = np.arange(states**k) // states * states + np.arange(states)[:, None]
    return commutation(states, states ** (k - 1)), spreading(tuple_, rows, states**k)


def transition_by_operators(conditionals: ArrayLike) -> csc_array:
    """Q^(k) by Proposition 1: branch, cycle and marginalise.

    Parameters
    ----------
    conditionals : array [next state, history]
        The chances of the next of N states after each of the N^k histories, in the order of
        ``encode``. Each column adds up to 1.

    Examples
    --------
    >>> from analytic import paper
    >>> second = [[0.8, 0.5, 0.7, 0.2], [0.2, 0.5, 0.3, 0.8]]  # after 00, 01, 10, 11
    >>> paper.transition_by_operators(second).toarray()[:, 1].tolist()
    [0.0, 0.0, 0.5, 0.5]
    """
    tuple_, states, k = _reversed(conditionals)
    product = marginalisation(states, k, k) @ cycling(states, k + 1, 1) @ branching(tuple_)
    reverse = reversal(states, k)
    return csc_array(reverse @ product @ reverse)


def shift_by_products(tuples: Iterable[ArrayLike]) -> Floats:
    """The k-shift matrix of Definition 5, as the product of its operators.

    From order 1, column j is the distribution of X_{k+1} given X_1 = j. From a higher order m the
    paper's formula gives that of (X_{k+1}, X_1, ..., X_{m-1}): see ``sequence_shift``.

    Parameters
    ----------
    tuples : list of arrays [next state, history]
        The conditional probabilities of consecutive orders m, m + 1, ..., k.

    Examples
    --------
    >>> from analytic import paper
    >>> first = [[0.9, 0.4], [0.1, 0.6]]  # after 0, 1
    >>> second = [[0.8, 0.5, 0.7, 0.2], [0.2, 0.5, 0.3, 0.8]]  # after 00, 01, 10, 11
    >>> paper.shift_by_products([first, second]).round(6).tolist()
    [[0.77, 0.4], [0.23, 0.6]]
    """
    series, states, m, k = _series(tuples)
    sequences(states, k + 1, MAX_SPARSE_ENTRIES)
    product = sparse.eye_array(states**m, format="csc")
    for tuple_ in series:
        product = branching(tuple_) @ product
    product = cycling(states, k + 1, 1) @ product
    for order in range(k, m - 1, -1):
        product = marginalisation(states, order, order) @ product
    return np.asarray(product.toarray())


def shift_by_recursion(tuples: Iterable[ArrayLike]) -> Floats:
    """The matrix of ``shift_by_products``, by Lemma 1's recursion from the highest order down.

    Parameters
    ----------
    tuples : list of arrays [next state, history]
        The conditional probabilities of consecutive orders m, m + 1, ..., k.

    Examples
    --------
    >>> from analytic import paper
    >>> first = [[0.9, 0.4], [0.1, 0.6]]  # after 0, 1
    >>> second = [[0.8, 0.5, 0.7, 0.2], [0.2, 0.5, 0.3, 0.8]]  # after 00, 01, 10, 11
    >>> paper.shift_by_recursion([first, second]).round(6).tolist()
    [[0.77, 0.4], [0.23, 0.6]]
    """
    series, states, m, _ = _series(tuples)
    blocks = series[-1]  # the paper's barred Q_i, side by side
    for tuple_ in reversed(series[:-1]):
        blocks = np.einsum("zhy,yh->zh", blocks.reshape(states, -1, states), tuple_)
    rows = np.arange(states**m) // states * states + np.arange(states)[:, None]
    return np.asarray((cycling(states, m, 1) @ spreading(blocks, rows, states**m)).toarray())


def sequence_shift(tuples: Iterable[ArrayLike]) -> Floats:
    """The shift of Lemma 2 and Theorem 1: from the first m of k + 1 states to the last m.

    It is Definition 5 with C_m in place of C_1. So from order 1 it is the k-shift matrix, and from
    order k the transition matrix.

    Parameters
    ----------
    tuples : list of arrays [next state, history]
        The conditional probabilities of consecutive orders m, m + 1, ..., k.

    Examples
    --------
    >>> from analytic import paper
    >>> second = [[0.8, 0.5, 0.7, 0.2], [0.2, 0.5, 0.3, 0.8]]  # after 00, 01, 10, 11
    >>> paper.sequence_shift([second])[:, 1].tolist()
    [0.0, 0.0, 0.5, 0.5]
    """
    series, states, m, k = _series(tuples)
    joint = _branched(np.ones(states**m), series)
    if k + 1 >= 2 * m:
        return np.asarray(joint.reshape(states**m, -1, states**m).sum(axis=1).T)
    columns = joint.reshape(states**m, -1).T
    rows = np.arange(len(joint)).reshape(states**m, -1).T % states**m
    return np.asarray(spreading(columns, rows, states**m).toarray())


def factorise(distribution: ArrayLike, states: int) -> list[Floats]:
    """Proposition 2: the tuples of the orders 0 to k - 1 whose branchings give this distribution.

    They are unique if no entry is 0. After a history of chance 0 the next state is made uniform.
    The paper ends its product with C_1: for those tuples, apply ``cycling(states, k, -1)`` first.

    Parameters
    ----------
    distribution : array of length N^k
        The chance of each sequence of k states, in the order of ``encode``.
    states : int
        The number of states N, at least 2.

    Examples
    --------
    >>> from analytic import paper
    >>> [table.round(6).tolist() for table in paper.factorise([0.45, 0.05, 0.2, 0.3], states=2)]
    [[[0.5], [0.5]], [[0.9, 0.4], [0.1, 0.6]]]
    """
    joint = distributions("distribution", distribution, 1)
    tuples = []
    for _ in range(order_of(len(joint), states, "distribution")):
        table = joint.reshape(-1, states).T
        joint = table.sum(axis=0)
        tuples.append(
            np.divide(table, joint, out=np.full(table.shape, 1 / states), where=joint > 0)
        )
    return tuples[::-1]


def compose(tuples: Iterable[ArrayLike]) -> Floats:
    """B_{k-1} ... B_0, the inverse of ``factorise``.

    Parameters
    ----------
    tuples : list of arrays [next state, history]
        The conditional probabilities of the orders 0 to k - 1.

    Examples
    --------
    >>> from analytic import paper
    >>> paper.compose([[[0.5], [0.5]], [[0.9, 0.4], [0.1, 0.6]]]).tolist()
    [0.45, 0.05, 0.2, 0.3]
    """
    return _branched(np.ones(1), _series(tuples, first=0)[0])


def marginal(distribution: ArrayLike, states: int, m: int = 1) -> Floats:
    """The distribution of the first m digits. If it is stationary, any m in a row have the same.

    Parameters
    ----------
    distribution : array of length N^k
        The chance of each sequence of k states, in the order of ``encode``.
    states : int
        The number of states N, at least 2.
    m : int, default 1
        The digits to keep, from 0 to k.

    Examples
    --------
    >>> from analytic import paper
    >>> paper.marginal([0.1, 0.2, 0.3, 0.4], states=2).round(6).tolist()
    [0.3, 0.7]
    """
    joint = distributions("distribution", distribution, 1)
    m = whole("m", m, 0, order_of(len(joint), states, "distribution"))
    return np.asarray(joint.reshape(states**m, -1).sum(axis=1))


def stationary_vector(conditionals: ArrayLike) -> Floats:
    """The theta with theta = Q^(k) theta. A shift matrix, being square, is a tuple of order 1.

    Parameters
    ----------
    conditionals : array [next state, history]
        The chances of the next of N states after each of the N^k histories, in the order of
        ``encode``. Each column adds up to 1.

    Examples
    --------
    >>> from analytic import paper
    >>> paper.stationary_vector([[0.9, 0.4], [0.1, 0.6]]).round(6).tolist()
    [0.8, 0.2]
    """
    tuple_, successors = _process(conditionals)
    _check_unique(spreading(tuple_, successors, tuple_.shape[1]))
    memory = order_of(tuple_.shape[1], len(tuple_), "conditionals")
    chain = FiniteChain(log(tuple_ / tuple_.sum(axis=0)), successors, memory)
    if not is_eliminated(chain) and relaxation_time(chain) > SLOWEST:
        raise UnsolvableError(
            f"this process has {chain.size:,} histories and takes over {SLOWEST:,.0f} steps to "
            "forget its start, so its stationary vector cannot be trusted. Lower the order."
        )
    return occupation(chain, None, np.full(chain.size, 1 / chain.size)).clip(0)


def stationary_marginal(conditionals: ArrayLike, m: int = 1) -> Floats:
    """Lemma 2's theta^(m): the stationary distribution of m states in a row, also for m over k.

    Parameters
    ----------
    conditionals : array [next state, history]
        The chances of the next of N states after each of the N^k histories, in the order of
        ``encode``. Each column adds up to 1.
    m : int, default 1
        The number of states in a row.

    Examples
    --------
    >>> from analytic import paper
    >>> paper.stationary_marginal([[0.9, 0.4], [0.1, 0.6]], m=2).round(6).tolist()
    [0.72, 0.08, 0.08, 0.12]
    """
    tuple_, states, k = conditional(conditionals)
    sequences(states, whole("m", m, 0))
    joint = stationary_vector(tuple_)
    for _ in range(k, m):
        joint = (joint.reshape(-1, states**k, 1) * tuple_.T).ravel()
    return marginal(joint / joint.sum(), states, m)


def _process(conditionals: ArrayLike) -> tuple[Floats, Indices]:
    """The tuple, and the code that follows [next state, history]."""
    tuple_, states, k = conditional(conditionals)
    sequences(states, whole("the order of conditionals", k, 1) + 1, MAX_SPARSE_ENTRIES)
    return tuple_, (np.arange(states**k) * states + np.arange(states)[:, None]) % states**k


def _reversed(conditionals: ArrayLike) -> tuple[Floats, int, int]:
    tuple_, states, k = conditional(conditionals)
    return tuple_ @ reversal(states, whole("the order of conditionals", k, 1)), states, k


def _series(
    tuples: Iterable[ArrayLike], first: int | None = None
) -> tuple[list[Floats], int, int, int]:
    """The tuples, the number of states, and the lowest and highest order."""
    given = [conditional(tuple_, f"tuples[{index}]") for index, tuple_ in enumerate(tuples)]
    if not given:
        raise ValueError("tuples must hold the conditionals of at least one order.")
    _, states, m = given[0]
    whole("the order of tuples[0]", m, *((1,) if first is None else (first, first)))
    for index, (tuple_, *_) in enumerate(given):
        if tuple_.shape != (shape := (states, states ** (m + index))):
            raise ValueError(
                f"tuples[{index}] must be one order above the one before it, with shape {shape}, "
                f"got {tuple_.shape}."
            )
    sequences(states, 2 * m)
    return [tuple_ for tuple_, *_ in given], states, m, m + len(given) - 1


def _branched(joint: Floats, series: list[Floats]) -> Floats:
    for tuple_ in series:
        joint = np.multiply(joint[:, None], tuple_.T, order="C").ravel()
    return joint


def _check_unique(matrix: csc_array) -> None:
    possible = matrix > 0
    count, classes = connected_components(possible, connection="strong")
    targets, sources = (classes[ends] for ends in possible.nonzero())
    if (closed := count - len(np.unique(sources[sources != targets]))) > 1:
        raise ValueError(
            f"conditionals must lead to one closed class of histories, got {closed}. "
            "Each has a stationary vector of its own."
        )
