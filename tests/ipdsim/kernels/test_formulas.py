"""Traced and compiled code against Python itself: the same number, or a fault where it raises.

PYTEST_DONT_REWRITE, as one of the cases asserts.
"""

import functools
import math
import operator
import random
import sys
from itertools import product
from math import exp
from types import SimpleNamespace

import numba
import numpy as np
import pytest

from ipdsim.kernels.elementary import EVERYWHERE, QUICK, beyond_quick
from ipdsim.kernels.formulas import OTHER, OWN, Listing, row
from ipdsim.players.tracing.graph import node
from ipdsim.players.tracing.interpreter import Interpreter
from ipdsim.players.tracing.values import Items, UntraceableError

TABLE = [[3, 0.5, 1], [5, 1, 2], [0, 0, 7]]
ARRAY = np.array(TABLE)
NAMED = {0: 1.5, 2: -1}
SETTINGS = SimpleNamespace(scale=2.5)


def helper(x, scale=2, *, shift=0.0):
    if x < 0:
        return shift, -1
    return x * scale + shift, 1


@functools.cache
def cached(x):
    return 2 * x


def only_sometimes_set(s, i, j):
    if i == 0:
        x = s[0]
    elif i == 1:
        x = s[1]
    return x


def only_sometimes_returns(s, i, j):
    def inner():
        if i:
            return s[0]
        return None

    return inner() + 1 if j else inner() is None


def leaves_loops(s, i, j):
    total = 0
    for a in range(3):
        if a == i:
            continue
        for b in range(a, 3):
            if s[b] > 1:
                break
            total += b + 1
        else:
            total *= 2
        if total > 4 + j:
            return -total
    return total


def counts_up(s, i, j):
    k = total = 0
    while k < 3:
        if k != i:
            total += s[k]
        k += 1
    return total


def sees_its_own_changes(s, i, j):
    for place, value in enumerate(s):
        s[(place + 1) % 3] += value if place != j else 0
    return s[i]


def shares_a_list(s, i, j):
    other = [1.0, 2.0, 3.0]
    chosen = s if i else other
    chosen[j] = 9
    return s[0] + 10 * other[1]


def slides(s, i, j):
    s.pop(0)
    s += [i]
    s[0], s[-1] = s[-1], s[0]
    s[1:] = s[:-1]
    return s[j - 3]


def gathers(s, i, j):
    kept = []
    for value in s:
        if value > i:
            kept.append(value)
    return sum(kept) / len(kept)


def binds_late(s, i, j):
    scale = 1
    scaled = lambda x, more=j: scale * x + more  # noqa: E731
    if i:
        scale = s[1]
    return scaled(s[0])


def insists(s, i, j):
    assert s[0] != 1, "no"
    if i == j:
        raise ValueError(f"{i} twice")
    return s[i]


def unpacks(s, i, j):
    from math import fabs

    first, *rest = s
    *_, last = rest
    del s[0]
    match i, j:
        case 0, 0:
            return fabs(first)
        case (1, _) if last > 1:
            return len(s)
        case _:
            return rest[j]


def loops_over_some(s, i, j):
    total = 0
    for a in [a for a in range(3) if s[a] > 0 or a == i]:
        total = 4 * total + a + 1
    return total


def ranks(s, i, j):
    order = [0, 1, 2]
    order.sort(key=[i, j, 1].__getitem__, reverse=True)
    return 9 * order[0] + 3 * order[1] + sorted([(j, 5), (i, 1), (1, 3)])[1][1]


def keeps_its_own_loop_variable(s, i, j):
    a = 7
    late = [lambda: a for a in range(3)]  # noqa: B023
    chosen = [(s[a] if a == i or a > j else 1) for a in range(3)]
    chosen[j] = 2
    return a + 10 * late[i]() + chosen[0]


CASES = [
    unpacks,
    loops_over_some,
    ranks,
    keeps_its_own_loop_variable,
    lambda s, i, j: round(s[0] * 0.285 + s[2] / 50, 2) + round(i, 1) + round(2.675 * j, 2),
    lambda s, i, j: (i ^ 1) + 4 * (i & j) + 16 * ((i - 2) | j) + 64 * ((i << 2 | j) >> 1 & 3),
    lambda s, i, j: [x for x in s if x > 0][i - 1],
    lambda s, i, j: s[i : j - 1][0] + len(s[j:]),
    lambda s, i, j: next(a for a in range(3) if s[a] > i),
    lambda s, i, j: max((v, a) for a, v in enumerate([i, j, 1]))[1] + 4 * ([i, 1] == [1, j]),
    lambda s, i, j: max(enumerate([i, j, 1]), key=operator.itemgetter(1))[0],
    lambda s, i, j: {(0, 0): s[0], (1, 2): 2}[i, j],
    lambda s, i, j: {a: s[a] for a in (0, 1)}.get(i, 7) + sum(NAMED.values()),
    lambda s, i, j: sum(map(abs, [i, -j])) + sum(a * s[b] for a, b in product([i], [0, 2])),
    lambda s, i, j: np.clip(s[2] - i, 0, j) + np.sign(s[2] - 3) * np.maximum(i, np.floor(s[2])),
    lambda s, i, j: np.argmax([i, s[2], j]) + 4 * np.argmin([j, i]) + np.mean([s[2], i, 0.1]),
    only_sometimes_set,
    only_sometimes_returns,
    leaves_loops,
    counts_up,
    sees_its_own_changes,
    shares_a_list,
    slides,
    gathers,
    binds_late,
    insists,
    lambda s, i, j: s[i + j] + s[-1 - i] + s[j - 2 * i],
    lambda s, i, j: s[3] if i else s[0],
    lambda s, i, j: s[s[0]] if i else s[s[1] > 0],
    lambda s, i, j: s[int(s[0])],
    lambda s, i, j: s[0] / s[1] if i else i / j,
    lambda s, i, j: s[0] // s[1],
    lambda s, i, j: s[0] % s[1],
    lambda s, i, j: (i - 2) // (j - 1) * 10 + (i - 2) % (2 * j - 1) + divmod(-7, i + 1)[1],
    lambda s, i, j: s[0] ** s[1],
    lambda s, i, j: s[0] ** 2 + (-1) ** i + (i + 1) ** (j - 1),
    lambda s, i, j: round(s[0]) if i else math.floor(s[0]) * 0.5 - math.ceil(s[1]) * 2.0,
    lambda s, i, j: exp(s[0] * 400),
    lambda s, i, j: math.log(s[0]) if i else math.log(s[0], s[1]),
    lambda s, i, j: math.tanh(s[0]) * math.sqrt(s[1]),
    lambda s, i, j: math.log1p(s[0]) if i else math.acos(s[0]) + math.cos(s[1]),
    lambda s, i, j: math.erf(s[0]) + math.atan2(s[0], s[1]) + math.hypot(s[0], i),
    lambda s, i, j: math.isclose(s[0], s[1], abs_tol=0.5) + 2 * math.isnan(s[0]),
    lambda s, i, j: max(s) if i else min(s[0], s[1], j),
    lambda s, i, j: max(range(3), key=lambda a: s[a]),
    lambda s, i, j: sorted([s[2], j, 1.5, -s[2]])[i],
    lambda s, i, j: max(x for x in s if x < 1),
    lambda s, i, j: min((s[a] for a in range(i)), default=7),
    lambda s, i, j: sum(s[a] * a for a in range(len(s)) if a != i),
    lambda s, i, j: sum([a * b for a, b in zip(s, reversed(TABLE[0]), strict=True)]),
    lambda s, i, j: sum(range(i, j + 2)) + 10 * sum(range(i, -1, -1)),
    lambda s, i, j: [0, 1, 1].index(i) + 10 * [i, j, 1].count(1),
    lambda s, i, j: any(x > 1 for x in s) + 2 * all(s) + 4 * (i in (0, j)) + 8 * (j not in {1, 2}),
    lambda s, i, j: (s[0] and s[1]) or (not i) - (0 < s[2] <= j),
    lambda s, i, j: ((i == 1) ^ (j > 0)) + 2 * ((i > 0) & (s[0] > 0)) + ((i, j) == (0, 1)),
    lambda s, i, j: TABLE[i][j] + ARRAY[j, i] * SETTINGS.scale + [[1, 2, 3], s, (4, 5, 6)][i][j],
    lambda s, i, j: NAMED[i] + len(TABLE[j]) + sum(TABLE[i]),
    lambda s, i, j: helper(s[0], shift=i)[0] * helper(*s[:2])[1] + cached(j),
    lambda s, i, j: abs(-s[0]) + abs(i - j) + ([0.5] * 2 + s)[i + j],
    lambda s, i, j: ("a" if i else "b") == "a",
    lambda s, i, j: missing if i == 2 else 0,  # noqa: F821
]
NUMBERS = [0.0, 1.0, -1.0, 0.5, -2.5, 2.0, 1e200, math.inf, math.nan]
INPUTS = {("state", place): row(place) for place in range(3)} | {
    ("own", 0): OWN,
    ("other", 0): OTHER,
}


def traced(function):
    """The result, and the condition for an error."""
    tracer = Interpreter(None, {})
    state = Items([node("input", ("state", place)) for place in range(3)], True)
    actions = (node("input", (key, 0), kind=int, bounds=(0, 2)) for key in ("own", "other"))
    return tracer.call(function, state, *actions), tracer.fails


def evaluated(terms, points, expansions=EVERYWHERE):
    """[point, term], at points of three numbers and two actions."""
    step = Listing(dict(enumerate(terms, 5)), INPUTS, expansions).compile(1)
    table = np.hstack([points, np.zeros((len(points), len(terms)))])

    @numba.njit
    def run(reals, size):
        for first in range(0, len(reals), size):
            step(reals, first, int(reals[first + 3]), int(reals[first + 4]))

    run(table.ravel(), table.shape[1])
    return table[:, 5:]


@pytest.fixture(scope="module")
def results():
    """All cases in one compilation."""
    points = list(product(NUMBERS, NUMBERS, [0.25, 3.0], range(3), range(3)))
    table = evaluated([term for case in CASES for term in traced(case)], points)
    return points, table.reshape(len(points), -1, 2)


@pytest.mark.parametrize(
    "number", range(len(CASES)), ids=lambda n: f"line {CASES[n].__code__.co_firstlineno}"
)
def test_compiled_code_means_what_python_does(results, number):
    points, table = results
    for (*state, own, other), (value, fails) in zip(points, table[:, number], strict=True):
        try:
            with np.errstate(all="ignore"):
                expected = float(CASES[number](list(state), own, other))
        except Exception:
            assert fails, (state, own, other)
        else:
            assert not fails, (state, own, other)
            assert value == pytest.approx(expected, rel=1e-15, abs=0, nan_ok=True), (
                state,
                own,
                other,
            )


def test_a_whole_number_too_long_for_a_float_fails():
    terms = traced(lambda s, i, j: (int(s[0]) * int(s[0]) + 1) % 2)
    assert evaluated(terms, [[2.0**20, 0, 0, 0, 0], [2.0**30, 0, 0, 0, 0]])[:, 1].tolist() == [0, 1]


@pytest.mark.parametrize("expansions", [EVERYWHERE, QUICK], ids=["everywhere", "quick"])
def test_exp_log_and_tanh_are_good_to_the_last_places(expansions):
    rng, size = np.random.default_rng(1), 20_000
    small = rng.choice([-1, 1], size) * 10.0 ** rng.uniform(-20, 1.5, size)
    edges = [[0, 1, 0], [-746, 5e-324, 20], [709.78, sys.float_info.max, -1e300]]
    wide = [
        rng.uniform(-750, 709, size),
        2 ** rng.uniform(-1074, 1023, size),
        rng.normal(0, 2, size),
    ]
    points = np.vstack([edges, np.transpose(wide), np.transpose([small, np.exp(small), small])])
    terms = [node(name, row(place)) for place, name in enumerate(["exp", "log", "tanh"])]
    found = evaluated([*terms, beyond_quick(terms)], np.pad(points, [(0, 0), (0, 2)]), expansions)
    assert found[0, :3].tolist() == [1, 0, 0]
    trusted = (found[:, 3] == 0) | (expansions is EVERYWHERE)
    assert trusted.mean() > 0.9
    expected = np.array([[math.exp(a), math.log(b), math.tanh(c)] for a, b, c in points[trusted]])
    assert (abs(found[trusted, :3] - expected) <= 4 * np.spacing(abs(expected))).all()


def halves(s, i, j):
    while s[0] > 1:
        s[0] /= 2


def catches(s, i, j):
    try:
        return 1 / s[0]
    except ZeroDivisionError:
        return 0


def remembers(s, i, j):
    TABLE[0][0] = s[0]


def uses_twice(s, i, j):
    doubled = (2 * x for x in s)
    return sum(doubled) + sum(doubled)


def recurs(s, i, j):
    return recurs([s[0] - 1], i, j) if s[0] > 0 else 0


@pytest.mark.parametrize(
    "function",
    [
        halves,
        catches,
        remembers,
        uses_twice,
        recurs,
        lambda s, i, j: random.random(),
        lambda s, i, j: random.uniform(0, s[0]),
        lambda s, i, j: np.random.default_rng().random(),
        lambda s, i, j: TABLE.append(1),
        lambda s, i, j: print(s),
        lambda s, i, j: np.array(s).sum(),
        lambda s, i, j: (ARRAY[0] * s[0])[0],
        lambda s, i, j: np.clip(s, 0, 1)[0],
        lambda s, i, j: np.max(s, axis=0),
        lambda s, i, j: sum(range(int(s[0]))),
        lambda s, i, j: s[(0, 0.5, 1)[j]],
    ],
    ids=lambda function: f"line {function.__code__.co_firstlineno}",
)
def test_what_has_no_formula_is_refused_at_its_line(function):
    with pytest.raises(UntraceableError) as refusal:
        traced(function)
    file, line = refusal.value.place
    assert file == __file__
    assert 0 <= line - function.__code__.co_firstlineno <= 4
