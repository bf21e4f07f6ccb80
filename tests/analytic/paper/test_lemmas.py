"""Each identity and lemma on seeded random processes, against sums over every history."""

from functools import reduce
from itertools import product

import numpy as np
import pytest
from scipy.linalg import block_diag, null_space

from analytic import paper
from analytic.paper import branching, cycling, marginalisation


@pytest.fixture(params=[2, 3, 4])
def n(request):
    return request.param


@pytest.fixture
def rng(n):
    return np.random.default_rng(n)


def random_tuple(rng, n, k):
    return rng.dirichlet(np.ones(n), n**k).T


def fading(rng, n):
    """An affine map, under which each step keeps at most 0.1 + 0.9 * 0.2 of any difference."""
    matrix = 0.8 * random_tuple(rng, n, 0) + 0.2 * random_tuple(rng, n, 1)
    return paper.recursive_process(lambda q: 0.1 * q[:, None] + 0.9 * matrix, n), matrix


def histories(n, k):
    return list(product(range(n), repeat=k))


def same(first, second):
    first, second = (x.toarray() if hasattr(x, "toarray") else x for x in (first, second))
    return first.shape == np.shape(second) and np.abs(first - second).max() < 1e-12


def enumerated(tuples, n, m, seen):
    """[seen(history), its first m states], summed over every history."""
    length = m + len(tuples)
    numbers = {h: i for k in range(length + 1) for i, h in enumerate(histories(n, k))}
    matrix = np.zeros((n**m, n**m))
    for h in histories(n, length):
        chance = np.prod([q[h[k], numbers[h[:k]]] for k, q in enumerate(tuples, start=m)])
        matrix[numbers[seen(h)], numbers[h[:m]]] += chance
    return matrix


def test_the_encoder(n):
    every = histories(n, 3)
    assert [paper.encode(h, n) for h in every] == list(range(n**3))
    assert [paper.decode(code, n, 3) for code in range(n**3)] == every
    for code, h in enumerate(every):
        following = [i for i, later in enumerate(every) if later[:-1] == h[1:]]
        assert paper.successor_codes(code, n, 3) == following
    assert paper.decode(paper.encode([1] * 100, n), n, 100) == (1,) * 100


def test_the_operators_are_their_kronecker_formulas(n, rng):
    def kron(*factors):
        return reduce(np.kron, factors)

    k, q = 3, random_tuple(rng, n, 3)
    for m in range(k + 1):
        head, tail = np.eye(n**m), np.eye(n ** (k - m))
        assert same(marginalisation(n, k, m), kron(head, np.ones((1, n)), tail))
        assert same(cycling(n, k, m), sum(kron(e[None], head, e[:, None]) for e in tail))
        terms = (
            kron(np.diag(i), q[:, [code]], np.diag(j))
            for code, (i, j) in enumerate(product(head, tail))
        )
        assert same(branching(q, m), sum(terms))
    x, y = rng.random(5), rng.random(n)
    assert same(paper.commutation(n, 5) @ np.kron(x, y), np.kron(y, x))


def test_what_the_operators_do_to_a_distribution(n, rng):
    joint, q = rng.dirichlet(np.ones(n**3)), random_tuple(rng, n, 3)
    table = joint.reshape(n, n, n)
    assert same(marginalisation(n, 2, 1) @ joint, table.sum(axis=1).ravel())
    branched = np.einsum("abc,yabc->aybc", table, q.reshape(n, n, n, n))
    assert same(branching(q, 1) @ joint, branched.ravel())
    assert same(cycling(n, 3, 1) @ joint, np.einsum("abc->cab", table).ravel())
    assert same(paper.reversal(n, 3) @ joint, table.T.ravel())


def test_the_identities(n, rng):
    k, q = 3, random_tuple(rng, n, 3)
    for i, j in product(range(k + 1), repeat=2):
        turned = cycling(n, k, i - j) @ marginalisation(n, k, j) @ cycling(n, k + 1, j - i)
        assert same(marginalisation(n, k, i), turned)
        first, second = (i, j + 1) if j >= i else (i - 1, j)
        swapped = marginalisation(n, k, first) @ marginalisation(n, k + 1, second)
        assert same(marginalisation(n, k, j) @ marginalisation(n, k + 1, i), swapped)
        power = np.linalg.matrix_power(cycling(n, k, j).toarray(), i)
        assert same(cycling(n, k, i * j % k), power)
        assert same(marginalisation(n, k, i) @ branching(q, i), np.eye(n**k))

        out, back = cycling(n, k + 1, i - j), cycling(n, k, j - i)
        assert same(branching(q, i), out @ branching(q @ back.T, j) @ back)
        as_printed = out @ branching(q, j) @ back
        assert same(branching(q, i), as_printed) == ((i - j) % k == 0)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_equation_5_and_proposition_1(n, rng, k):
    q = random_tuple(rng, n, k)
    matrix, reverse = enumerated([q], n, k, lambda h: h[1:]), paper.reversal(n, k)
    assert same(paper.transition_matrix(q), matrix)
    assert same(paper.transition_by_operators(q), matrix)
    permutation, blocks = paper.decomposition(q)
    assert same(reverse @ permutation @ blocks @ reverse, matrix)
    assert same(blocks, block_diag(*np.hsplit(q @ reverse, n ** (k - 1))))
    second_form = cycling(n, k, 1) @ marginalisation(n, k, k - 1) @ branching(q @ reverse)
    assert same(second_form, permutation @ blocks)


@pytest.mark.parametrize(("m", "k"), [(1, 1), (1, 2), (1, 4), (2, 2), (2, 4), (3, 3), (3, 4)])
def test_definition_5_and_lemma_1(n, rng, m, k):
    tuples = [random_tuple(rng, n, order) for order in range(m, k + 1)]
    printed = enumerated(tuples, n, m, lambda h: (h[-1], *h[: m - 1]))
    assert same(paper.shift_by_products(tuples), printed)
    assert same(paper.shift_by_recursion(tuples), printed)
    assert same(paper.sequence_shift(tuples), enumerated(tuples, n, m, lambda h: h[-m:]))


def test_proposition_2(n, rng):
    joint = rng.dirichlet(np.ones(n**4))
    tuples = paper.factorise(cycling(n, 4, -1) @ joint, n)
    branched = reduce(lambda vector, q: branching(q) @ vector, tuples, np.ones(1))
    assert same(cycling(n, 4, 1) @ branched, joint)
    tuples = [random_tuple(rng, n, order) for order in range(4)]
    assert all(map(same, paper.factorise(paper.compose(tuples), n), tuples))
    certain = np.eye(n**2)[1]
    assert same(paper.compose(paper.factorise(certain, n)), certain)


def test_lemma_2(n, rng):
    k, q = 3, random_tuple(rng, n, 3)
    theta = null_space(enumerated([q], n, k, lambda h: h[1:]) - np.eye(n**k))[:, 0]
    theta /= theta.sum()
    assert same(paper.stationary_vector(q), theta)
    tuples = [*paper.factorise(theta, n), q]
    for m in range(1, k + 1):
        marginal = paper.stationary_marginal(q, m)
        assert same(marginal, theta.reshape(-1, n**m).sum(axis=0))
        for i in range(m, k + 1):
            assert same(paper.sequence_shift(tuples[m : i + 1]) @ marginal, marginal)
        as_printed = paper.shift_by_products(tuples[m:]) @ marginal
        assert same(as_printed, marginal) == (m == 1)
    assert same(paper.stationary_marginal(q, k + 1), branching(q) @ theta)


def test_a_large_stationary_vector(n, rng):
    q = random_tuple(rng, n, {2: 11, 3: 7, 4: 6}[n])
    theta = paper.stationary_vector(q)
    assert same(paper.transition_matrix(q) @ theta, theta)
    assert theta.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("m", [1, 2])
def test_theorem_1_where_the_past_fades(n, rng, m):
    tuples = fading(rng, n)[0].tuples(7)
    shifts = [paper.sequence_shift(tuples[m - 1 : k]) for k in (3, 5, 7)]
    thetas = [paper.stationary_marginal(tuples[k - 1], m) for k in (3, 5, 7)]
    gaps = np.abs(np.array([paper.stationary_vector(shift) for shift in shifts]) - thetas).max(1)
    assert gaps[2] < gaps[1] < gaps[0]
    assert gaps[2] < 0.28**7


def test_theorem_1_needs_the_past_to_fade(n, rng):
    """From order 2 on, the next state depends on the second oldest alone, so both converge."""
    first, later = random_tuple(rng, n, 1), random_tuple(rng, n, 1)
    tuples = [first, *(np.tile(later.repeat(n ** (k - 2), axis=1), n) for k in range(2, 5))]
    theta, omega = paper.stationary_vector(later), paper.stationary_vector(later @ first)
    for k in range(2, 5):
        assert same(paper.stationary_marginal(tuples[k - 1]), theta)
        assert same(paper.stationary_vector(paper.shift_by_recursion(tuples[:k])), omega)
    assert np.abs(theta - omega).max() > 1e-3


def test_corollary_1_is_exact_for_an_affine_map(n, rng):
    process, matrix = fading(rng, n)
    closure = process.closure()
    (root,) = closure.roots
    assert root.stable
    assert root.distribution == pytest.approx(paper.stationary_vector(matrix), abs=1e-10)
    assert closure.reached == pytest.approx(paper.stationary_vector(process.shift(7)), abs=0.28**7)


def test_a_continuum_of_roots_has_no_isolated_one(n):
    closure = paper.recursive_process(lambda q: 0.8 * q[:, None] + 0.2 * np.eye(n), n).closure()
    assert closure.roots == ()
    assert closure.reached == pytest.approx(1 / n)


def test_a_recursive_process_applies_its_map_along_each_history(n, rng):
    boosts, opening = rng.random((n, n)), rng.dirichlet(np.ones(n))

    def f(q):
        return (table := q[:, None] ** 0.5 * boosts) / table.sum(axis=0)

    process = paper.recursive_process(f, n, opening)
    columns = [reduce(lambda q, state: f(q)[:, state], h, opening) for h in histories(n, 3)]
    assert same(process.tuples(3)[-1], np.transpose(columns))
    reached = process.closure().reached
    assert f(reached) @ reached == pytest.approx(reached, abs=1e-10)


def test_equation_12_on_polyas_urn(n):
    """With one ball of each colour at the start, all counts are equally likely."""
    urn = paper.count_distribution(lambda counts: (1 + counts) / (1 + counts).sum(axis=0), n, 9)
    cases = {counts for counts in product(range(10), repeat=n) if sum(counts) == 9}
    assert set(map(tuple, urn.counts.T)) == cases
    assert same(urn.chances, np.full(len(cases), 1 / len(cases)))
    assert urn.dropped == 0


def test_the_worked_examples_6_to_8():
    rng = np.random.default_rng(0)
    q1, q2 = random_tuple(rng, 2, 1), random_tuple(rng, 2, 2)
    assert same(marginalisation(2, 2, 2), block_diag(*[[1, 1]] * 4))
    assert same(cycling(2, 2, 1), [[1, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
    assert same(branching(q2, 2), block_diag(*np.hsplit(q2, 4)))
    right = [[sum(q1[i, j] * q2[k, 2 * j + i] for i in (0, 1)) for j in (0, 1)] for k in (0, 1)]
    left = marginalisation(2, 1, 1) @ marginalisation(2, 2, 2) @ cycling(2, 3, 1)
    assert same(left @ branching(q2) @ branching(q1), right)
    assert same(paper.shift_by_recursion([q1, q2]), right)
    # The matrix of section 3.1 has the oldest state most significant, unlike equation (5).
    (a, b, c, d), (e, f, g, h) = q2
    printed = [[a, 0, c, 0], [e, 0, g, 0], [0, b, 0, d], [0, f, 0, h]]
    assert same(paper.transition_matrix(q2), printed)
    assert not same(paper.commutation(2, 2) @ block_diag(q2[:, :2], q2[:, 2:]), printed)
