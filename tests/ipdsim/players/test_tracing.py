"""Random programs, traced and then evaluated in NumPy, against the programs themselves.

Every version of Python lays out branches, loops and comprehensions in its own way.
"""

import random
import re

import numpy as np
import pytest

from ipdsim.players.tracing import arrays
from ipdsim.players.tracing.graph import in_order, node
from ipdsim.players.tracing.interpreter import Interpreter
from ipdsim.players.tracing.values import Items, RaisedError

# Statements S, numbers X, indices I, lists L and truths B. The first few of each end the descent.
ENDS = {"S": 2, "X": 6, "I": 4, "L": 3, "B": 2}
GRAMMAR = {
    "S": "x, y = y, x; s[i], t[j] = s[j], y; y += X; k = I; s[I] += X; t[I] = X; u = L; s[:] = L;"
    "if B:\n S; if B:\n S\n S\nelif B:\n S\nelse:\n S; if B:\n return X;"
    "for k, x in enumerate(L):\n S\n if B:\n  break\n S\nelse:\n S;"
    "for k in range(i, 3):\n if B:\n  continue\n S; for x in [z for z in s if z > X]:\n y -= x / 2;"
    "n = 0\nwhile n < 2:\n n += 1\n if B:\n  continue\n y += X",
    "X": "x; y; s[i]; t[j]; 0.5; k; (X + X); (X * X); (X / X); L[I]; (X if B else X); (X or X);"
    "max(L); len([z for z in L if z > X]); sum(int(z > X) for z in L); bump(L, I)",
    "I": "i; j; k; -1; (I + I); int(B); (I if B else I); s.index(min(s));"
    "max(range(3), key=lambda z: s[z] * X)",
    "L": "s; t; u; [X, X, X]; [X if B else x for x in L]; sorted(L); (L if B else L);(L[1:] + [X])",
    "B": "(i == j); (x > y); (X <= X); (B and B); (B or not B); (X < X <= X); (X in L)",
}
PROGRAM = """
def bump(values, place):
    if values[place] > 1:
        return values[0]
    values[place] += 1
    return 2.0
def program(s, i, j):
 x, y, k, t, u = s[2], 1.0, 0, [1.0, s[0], 2.0], s
{}
 return x + 3 * y + 5 * k + 7 * t[0] + 11 * u[1]
"""


def written(text, rng, depth):
    def expansion(found):
        choices = GRAMMAR[found[0]].split(";")[: None if depth else ENDS[found[0]]]
        line = text[: found.start()].rpartition("\n")[2]
        return written(rng.choice(choices).strip(), rng, depth - 1).replace("\n", f"\n{line}")

    return re.sub("[SXILB]", expansion, text)


def evaluated(terms, points):
    found = arrays.evaluated(in_order(terms), {(0, n): row for n, row in enumerate(points.T)})
    return np.transpose([found.get(term, term) + np.zeros(len(points)) for term in terms])


def traced(program):
    """The condition for an error, the result and the state."""
    tracer, state = Interpreter(None, {}), Items([node("input", (0, n)) for n in range(3)], True)
    actions = (node("input", (0, place), kind=int, bounds=(0, 2)) for place in (3, 4))
    try:
        result = tracer.call(program, state, *actions)
    except RaisedError:
        return [True]
    return [tracer.fails, result, *state.items]


@pytest.mark.parametrize("seed", range(4))
def test_random_programs_mean_what_python_does(seed):
    rng, returned = random.Random(seed), 0
    for _ in range(40):
        source, scope = PROGRAM.format(written(" S\n S\n S", rng, 3)), {}
        exec(source, scope)
        numbers = [0.0, 1.0, -1.0, 0.5, 2.0, 0.1, 3.3]
        points = [rng.choices(numbers, k=3) + rng.choices(range(3), k=2) for _ in range(30)]
        table = evaluated(traced(scope["program"]), np.array(points))
        for (*state, own, other), found in zip(points, table.tolist(), strict=True):
            try:
                result = scope["program"](state, own, other)
            except (IndexError, ZeroDivisionError):
                assert found[0], source
            else:
                assert found == [False, result, *state], source
                returned += 1
    assert returned > 600
