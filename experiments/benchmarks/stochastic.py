"""Learning and solving stochastic games, on one core.

python -m experiments.benchmarks.stochastic

The comparison with OpenSpiel needs open_spiel, nashpy and cvxpy, and is left out without them.
"""

import time
import warnings

import numpy as np
from scipy.optimize import linprog

from experiments.benchmarks.timing import best_seconds, one_core, peak_megabytes, print_table
from ipdsim import stochastic

STEPS = 1_000_000
BASELINE_STEPS = 1000
EPSILON, RATE_DECAY, RATE = 0.2, 0.9999954, 0.1


def draw_step(game, random, state, row, column):
    successors, chances = game.successors(state, row, column)
    return game.rewards[:, state, row, column], random.choice(successors, p=chances)


def minimax_q_with_linprog(game, steps):
    """Littman's algorithm against a random opponent, with one linear program a step."""
    random, (states, m, n) = np.random.default_rng(1), game.shape
    q, values, policy = np.ones(game.shape), np.ones(states), np.full((states, m), 1 / m)
    state, rate = random.choice(states, p=game.start), 1.0
    for _ in range(steps):
        row = random.choice(m, p=(1 - EPSILON) * policy[state] + EPSILON / m)
        column = random.integers(n)
        rewards, following = draw_step(game, random, state, row, column)
        target = rewards[0] + game.discount * values[following]
        q[state, row, column] += rate * (target - q[state, row, column])
        program = linprog(
            np.append(np.zeros(m), -1),
            np.column_stack([-q[state].T, np.ones(n)]),
            np.zeros(n),
            [np.append(np.ones(m), 0)],
            [1],
            bounds=[(0, 1)] * m + [(None, None)],
        )
        weights = np.maximum(program.x[:m], 0)
        values[state], policy[state] = program.x[m], weights / weights.sum()
        state, rate = following, rate * RATE_DECAY


def open_spiel_nash_q(steps):
    """Two of OpenSpiel's Nash-Q learners in its own 3x3 grid with crossing goals."""
    from open_spiel.python import rl_environment
    from open_spiel.python.algorithms import tabular_multiagent_qlearner as tabular

    world = rl_environment.Environment("pathfinding", grid="B.A\n...\na.b", players=2)
    actions, solver = [world.game.num_distinct_actions()] * 2, tabular.TwoPlayerNashSolver()
    agents = [tabular.MultiagentQLearner(seat, 2, actions, solver, RATE) for seat in (0, 1)]
    moment, chosen = world.reset(), [None, None]
    with warnings.catch_warnings(action="ignore"):  # Nashpy warns of every degenerate table
        for _ in range(steps):
            if moment.last():
                for agent in agents:
                    agent.step(moment, chosen)
                moment, chosen = world.reset(), [None, None]
            chosen = [agent.step(moment, chosen).action for agent in agents]
            moment = world.step(chosen)


def learning_seconds(game, players):
    """A whole call of ``learn``, with its exact solution and one checkpoint."""
    return best_seconds(
        lambda: stochastic.learn(game, players, steps=STEPS, seed=1, points=1, progress=False)
    )


def comparison(task, seconds, baseline, work, steps):
    theirs = steps / best_seconds(lambda: work(steps), repeats=1)
    ours = STEPS / seconds
    return [task, f"{ours:,.0f}", baseline, f"{theirs:,.1f}", f"{ours / theirs:,.0f}"]


def learning_rows():
    soccer = stochastic.load("soccer")
    minimax = stochastic.MinimaxQ(epsilon=EPSILON, rate_decay=RATE_DECAY, initial=1)
    yield comparison(
        "minimax-Q against random, soccer",
        learning_seconds(soccer, (minimax, "random")),
        "the same with scipy.optimize.linprog",
        lambda steps: minimax_q_with_linprog(soccer, steps),
        BASELINE_STEPS,
    )
    yield ["two minimax-Q, soccer", f"{STEPS / learning_seconds(soccer, minimax):,.0f}", "", "", ""]
    seconds = learning_seconds("grid-1", stochastic.NashQ(epsilon=EPSILON, rate=RATE))
    try:
        baseline = "OpenSpiel's Nash-Q in its 3x3 grid (5 actions a state, here 2 to 4)"
        yield comparison("two Nash-Q, grid-1", seconds, baseline, open_spiel_nash_q, 20)
    except ImportError as error:
        yield ["two Nash-Q, grid-1", f"{STEPS / seconds:,.0f}", f"needs {error.name}", "", ""]
    seconds = learning_seconds(soccer, stochastic.NashQ(epsilon=EPSILON, rate=RATE))
    yield ["two Nash-Q, soccer (5 actions a state)", f"{STEPS / seconds:,.0f}", "", "", ""]


def solving_row(rows, columns):
    begun = time.perf_counter()
    game = stochastic.soccer(rows, columns)
    built = time.perf_counter() - begun
    seconds, solution = best_seconds(lambda: stochastic.solve(game)), stochastic.solve(game)
    code = f"from ipdsim import stochastic as s; s.solve(s.soccer({rows}, {columns}))"
    figures = f"{built:.2f} s", f"{seconds:.2f} s", f"{peak_megabytes(code):,.0f} MB"
    return [f"{rows}x{columns}", f"{len(game.states):,}", f"{solution.error:.0e}", *figures]


def main():
    with one_core():
        header = ["task", "steps a second", "baseline", "its steps a second", "times faster"]
        print_table(header, list(learning_rows()))
        header = ["soccer field", "states", "error bound", "building", "Shapley iteration"]
        print_table([*header, "peak memory"], [solving_row(4, 5), solving_row(7, 9)])


if __name__ == "__main__":
    main()
