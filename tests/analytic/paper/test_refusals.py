import numpy as np
import pytest

from analytic import paper

FAIR = np.full((2, 2), 0.5)
STICKY = np.tile([[1 - 1e-9, 1e-9], [1e-9, 1 - 1e-9]], 2**9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: paper.encode([1, 2], 2), "a state must be between 0 and 1, got 2"),
        (lambda: paper.decode(4, 2, 2), "code must be between 0 and 3"),
        (lambda: paper.cycling(2.5, 2, 1), "states must be a whole number"),
        (lambda: paper.marginalisation(2, 2, 3), "m must be between 0 and 2"),
        (lambda: paper.branching([[0.9, 0.1], [0.3, 0.7]]), "transpose it"),
        (lambda: paper.branching([[1.1, 0.5], [-0.1, 0.5]]), "must not be negative"),
        (lambda: paper.branching([[np.nan, 0.5], [0.5, 0.5]]), "must be finite"),
        (lambda: paper.branching([["a", "b"], ["c", "d"]]), "real numbers"),
        (lambda: paper.branching([[1, 0], [0]]), "equal length"),
        (lambda: paper.transition_matrix(np.full((2, 3), 0.5)), r"2\^k sequences"),
        (lambda: paper.transition_matrix([[0.5], [0.5]]), "order of conditionals"),
        (lambda: paper.shift_by_recursion([FAIR, FAIR]), "one order above"),
        (lambda: paper.shift_by_products([]), "at least one"),
        (lambda: paper.compose([FAIR]), "order of tuples"),
        (lambda: paper.factorise([0.5, 0.6], 2), "must sum to 1"),
        (lambda: paper.stationary_vector(np.eye(2)), "one closed class"),
        (lambda: paper.stationary_vector(paper.transition_matrix(FAIR)), "got a sparse matrix"),
        (lambda: paper.recursive_process(lambda q: q, 2), "2x2 matrix"),
        (lambda: paper.recursive_process(lambda q: 2 * FAIR, 2), r"f\(\[0.5, 0.5\]\)"),
        (lambda: paper.recursive_process(lambda q: FAIR, 2, [1, 0, 0]), "2 entries"),
        (lambda: paper.count_distribution(lambda counts: FAIR, 2, 5), "shape"),
        (lambda: paper.Learners(80, 1), "alpha must be"),
        (lambda: paper.Learners(0.5, 1, [[1, 2, 3], [4, 5, 6]]), "column_payoffs"),
        (lambda: paper.Learners((0.5, 0.6), 1).recursive(), "equal alphas"),
        (lambda: paper.Learners(0.5, 1).exchangeable(10), "only at alpha 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: paper.cycling(4, 10**9, 1),
        lambda: paper.commutation(10**6, 10**6),
        lambda: paper.marginalisation(4, 30, 1),
        lambda: paper.Learners(0.5, 1).conditionals(13),
        lambda: paper.recursive_process(lambda q: FAIR, 2).shift(24),
        lambda: paper.stationary_marginal(FAIR, 100),
        lambda: paper.sequence_shift([np.full((2, 2**15), 0.5)]),
        lambda: paper.stationary_vector(STICKY),
        lambda: paper.count_distribution(lambda counts: FAIR[:, :1], 2, 10**9),
    ],
)
def test_too_large(call):
    with pytest.raises(paper.UnsolvableError):
        call()


@pytest.mark.parametrize(
    "process",
    [
        paper.recursive_process(lambda q: [[1 - 1e-9, 3e-9], [1e-9, 1 - 3e-9]], 2),
        paper.Learners(1, 1e-8).recursive(),
    ],
)
def test_a_slow_creep_is_not_taken_for_the_closure(process):
    with pytest.raises(paper.UnsolvableError, match="does not settle"):
        _ = process.closure().reached


def test_a_closure_has_its_roots_even_if_iteration_cycles():
    closure = paper.recursive_process(lambda q: [[0, 1, 1], [0.5, 0, 0], [0.5, 0, 0]], 3).closure()
    (root,) = closure.roots
    assert root.distribution == pytest.approx([0.5, 0.25, 0.25])
    assert not root.stable
    with pytest.raises(paper.UnsolvableError, match="does not settle"):
        _ = closure.reached
