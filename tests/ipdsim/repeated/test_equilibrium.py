"""Best replies and equilibrium checks, against closed forms, brute force and peers."""

from itertools import chain, islice, product

import numpy as np
import pytest

from ipdsim import Automaton, Game, InputError, Match, Rule, UnsolvableError, solve
from ipdsim.repeated.equilibrium import equilibrium

approx = pytest.approx

PD, DONATION, MILD = "R=3,S=0,T=5,P=1", "R=2,S=-1,T=3,P=0", "R=9,S=1,T=10,P=3"


def random_automaton(generator, shape, states, pure):
    policy = generator.dirichlet(np.ones(shape[0]), states)
    certain = generator.random(states) < pure
    policy[certain] = np.eye(shape[0])[policy.argmax(axis=1)][certain]
    return Automaton(policy, generator.integers(states, size=(states, *shape)))


def random_match(seed, shape=(2, 2), states=3, noise=0.0, pure=0.7):
    generator = np.random.default_rng(seed)
    game = Game(*generator.integers(-3, 6, (2, *shape)))
    row, column = (random_automaton(generator, s, states, pure) for s in (shape, shape[::-1]))
    return Match(row, column, game=game, noise=noise)


def near_equilibria(noise):
    """Classic strategies with one transition changed at random, against themselves."""
    generator = np.random.default_rng(0)
    for name, game in product(["grim", "pavlov", "tft", "tf2t"], [DONATION, MILD]):
        policy, transitions = Match(name).seated[0].tables
        changed = transitions.copy()
        changed.flat[generator.integers(1, changed.size)] = generator.integers(len(policy))
        yield Match(Automaton(policy, changed), game=game, noise=noise)


def payoff_with(match, seat, player, **horizon):
    players = (match.row, player) if seat else (player, match.column)
    return solve(Match(*players, game=match.game, noise=match.noise), **horizon).payoffs[seat]


def best_by_brute_force(match, seat, **horizon):
    """Every way to choose an action for each of the other's states, each solved on its own."""
    other = match.seated[1 - seat]
    transitions = other.tables[1].transpose(0, 2, 1)
    plans = product(np.eye(match.game.shape[seat]), repeat=len(transitions))
    replies = (Automaton(plan, transitions, other.start) for plan in plans)
    return max(payoff_with(match, seat, reply, **horizon) for reply in replies)


def subgames(match):
    """The match as it goes on after each history."""
    row, column = match.seated
    found = [(row.start, column.start)]
    for first, second in found:
        for i, j in np.ndindex(match.game.shape):
            pair = row.transitions[first][i][j], column.transitions[second][j][i]
            found += [pair] * (pair not in found)
        players = (Automaton(*p.tables, start) for p, start in ((row, first), (column, second)))
        yield Match(*players, game=match.game, noise=match.noise)


@pytest.mark.parametrize(
    ("game", "player", "critical", "perfect"),
    [
        (PD, "grim", 1 / 2, True),
        (PD, "tft", 2 / 3, False),
        (PD, "pavlov", None, False),
        (DONATION, "grim", 1 / 3, True),
        (DONATION, "tft", 1 / 3, False),
        (DONATION, "pavlov", 1 / 2, True),
        (MILD, "grim", 1 / 7, True),
        (MILD, "tft", 1 / 7, False),
        (MILD, "pavlov", 1 / 6, True),
    ],
)
def test_reference_thresholds(cli, game, player, critical, perfect):
    data = cli(f"equilibrium {player} --game {game} --continuation 0.95 --json").data
    assert data["critical_continuation"] == critical
    assert (data["nash"], data["subgame_perfect"]) == (critical is not None, perfect)
    match = Match(player, game=game)
    if critical is None:
        assert data["critical_continuation_reason"]
        assert not equilibrium(match, continuation=0.999999).nash
    else:
        assert data["nash_continuations"] == [[critical, 1]]
        assert equilibrium(match, continuation=critical).gain == (0, 0)
        assert not equilibrium(match, continuation=critical - 1e-9).nash


def test_the_set_of_continuations_need_not_reach_1():
    def found(*players, game=PD):
        sets = equilibrium(Match(*players, game=game)).continuations
        return sets.nash, sets.subgame_perfect

    assert found("stft") == ([(0, 1 / 4)], [])  # a patient player would start to cooperate
    assert found("tft", "stft") == ([(1 / 4, 2 / 3)], [])  # only then is alternation the best
    assert found("tft", game=DONATION) == ([(1 / 3, 1)], [(1 / 3, 1 / 3)])
    assert found("alld") == ([(0, 1)], [(0, 1)])
    assert found("alld", "stft")[0] == [(0, 1 / 4)]


def test_a_set_in_two_parts():
    """Keeping to the path pays 0 for ever, and leaving it -2, then 9, then -9 and no more."""
    payoffs = [[0, 9, -9], [-2, 9, -9]]  # the gain is -(1 - 3d)(2 - 3d)
    answers = [[[0, 1]] * 3, [[2, 2]] * 3, [[3, 3]] * 3, [[3, 3]] * 3]
    column = Automaton(np.eye(3)[[0, 1, 2, 0]], answers)
    match = Match("allc", column, game=Game(payoffs, np.zeros((2, 3))))
    assert equilibrium(match).continuations.nash == [(0, 1 / 3), (2 / 3, 1)]
    assert "0 to 1/3, or 2/3 and above" in str(equilibrium(match))


def test_an_optimum_that_only_touches():
    payoffs = [[0, 4, -4], [-1, 4, -4]]  # the gain is -(1 - 2d)^2
    answers = [[[0, 1]] * 3, [[2, 2]] * 3, [[3, 3]] * 3, [[3, 3]] * 3]
    column = Automaton(np.eye(3)[[0, 1, 2, 0]], answers)
    row = Automaton([[0, 1], [1, 0]], np.ones((2, 2, 3)))
    match = Match(row, column, game=Game(payoffs, np.zeros((2, 3))))
    assert np.ravel(equilibrium(match).continuations.nash) == approx([0.5, 0.5], abs=1e-7)


@pytest.mark.parametrize("horizon", [{"continuation": 0.8}, {}])
@pytest.mark.parametrize(
    ("shape", "noise"),
    [((2, 2), 0), ((2, 2), 0.05), ((2, 3), 0), ((3, 2), 0.2), ((2, 3), (0.3, 0.05))],
)
def test_best_replies_by_brute_force(horizon, shape, noise):
    for seed in range(6):
        match = random_match(seed, shape, noise=noise)
        result = equilibrium(match, **horizon)
        for seat, reply in enumerate(result.best_reply):
            best = best_by_brute_force(match, seat, **horizon)
            assert reply.payoff == approx(best, abs=1e-9)
            assert payoff_with(match, seat, reply.player, **horizon) == approx(best, abs=1e-9)
            assert result.gain[seat] == approx(best - result.payoffs[seat], abs=1e-9)


@pytest.mark.parametrize("noise", [0, 0.1, (0, 0.2), (0.3, 0.1)])
def test_a_known_end_by_searching_the_game_tree(noise):
    mine, others = np.broadcast_to(noise, 2)

    def best(match, state, rounds):
        if not rounds:
            return 0
        other, totals = match.column, [0, 0]
        for chosen, own, theirs in np.ndindex(2, 2, 2):
            policy = other.policy[state][theirs]
            chance = (1 - mine if own == chosen else mine) * (policy + others * (1 - 2 * policy))
            later = best(match, other.transitions[state][theirs][own], rounds - 1)
            totals[chosen] += chance * (match.game.row[own][theirs] + later)
        return max(totals)

    for seed in range(6):
        match = random_match(seed, noise=noise)
        reply = equilibrium(match, rounds=4).best_reply[0]
        assert reply.payoff == approx(best(match, 0, 4) / 4)
        assert payoff_with(match, 0, reply.player, rounds=4) == approx(reply.payoff)


@pytest.mark.parametrize("horizon", [{"continuation": 0.7}, {}])
@pytest.mark.parametrize("noise", [0, 0.05, (0.05, 0)])
def test_verdicts_match_the_gains_in_every_subgame(horizon, noise):
    def stable(match):
        payoffs = solve(match, **horizon).payoffs
        return all(best_by_brute_force(match, s, **horizon) < payoffs[s] + 1e-9 for s in (0, 1))

    verdicts = set()
    for match in [*near_equilibria(noise), *(random_match(n, noise=noise) for n in range(4))]:
        result = equilibrium(match, **horizon)
        assert result.nash == stable(match)
        assert result.subgame_perfect == all(map(stable, subgames(match)))
        verdicts.add((result.nash, result.subgame_perfect))
    assert verdicts >= {(False, False), (True, True)}
    assert noise or (True, False) in verdicts


def test_intervals_agree_with_direct_checks():
    inner_ends = 0
    noisy = (islice(near_equilibria(noise), 4) for noise in (0.02, (0, 0.02)))
    for match in chain(near_equilibria(0), *noisy):
        sets = equilibrium(match).continuations
        ends = [end for spans in (sets.nash, sets.subgame_perfect) for end in np.ravel(spans)]
        near = [end + step for end in ends for step in (-1e-4, 0, 1e-4) if 0 <= end + step < 1]
        for chance in {0, 0.23, 0.47, 0.71, 0.93, 0.999, *near}:
            result = equilibrium(match, continuation=chance)
            for held, spans in (
                (result.nash, sets.nash),
                (result.subgame_perfect, sets.subgame_perfect),
            ):
                assert held == any(low <= chance <= high for low, high in spans)
        inner_ends += sum(0 < end < 1 for end in ends)
    assert inner_ends >= 8


def test_perfection_looks_at_states_that_only_a_joint_deviation_reaches():
    states = {"on": {"play": "D", "next": {"CC": "odd"}}, "odd": {"play": "C", "next": "on"}}
    result = equilibrium(Match({"states": states}, game=PD), continuation=0.9)
    assert (result.nash, result.subgame_perfect) == (True, False)
    assert "After CC, the row player can choose C where D is better." in str(result)


def test_any_noise_at_all_tests_what_lies_off_the_path():
    assert equilibrium(Match("tft", game=PD), continuation=0.9).nash
    assert not equilibrium(Match("tft", game=PD, noise=1e-18), continuation=0.9).nash
    assert not equilibrium(Match("tft", game=PD, noise=1e-18)).nash
    assert equilibrium(Match("pavlov", game=MILD, noise=1e-18), continuation=0.9).subgame_perfect


def test_no_continuation_is_the_stage_game():
    result = equilibrium(Match("stft", game=PD), continuation=0)
    assert (result.nash, result.subgame_perfect) == (True, False)
    assert equilibrium(Match("tft", game=PD), continuation=0).gain == approx((2, 2))


def test_in_the_long_run_pavlov_ties_and_equalizers_leave_nothing_to_gain():
    assert equilibrium(Match("pavlov", game=PD)).subgame_perfect
    assert equilibrium(Match("equalizer", "equalizer:target=1.5", game=PD)).gain == (0, 0)
    assert equilibrium(Match("allc", "extort:chi=3", game=PD)).best_reply[0].payoff == approx(
        21 / 11
    )


def test_cooperation_unravels_from_a_known_end(cli):
    data = cli(f"equilibrium grim --game {PD} --rounds 10 --json").data
    assert (data["nash"], data["gain"]) == (False, approx([0.2, 0.2]))
    assert data["best_reply"][0]["description"] == "rounds 1 to 9: C; round 10: D"
    cooperation = [sum(step["cooperation"]) for step in data["unravelling"]]
    assert cooperation == [*range(9, -1, -1), 0]
    assert cli(f"equilibrium alld --game {PD} --rounds 10 --json").data["subgame_perfect"]
    assert "one equilibrium: DD" in cli(f"equilibrium tft --game {PD} --rounds 10").out


def test_unravelling_shows_under_noise_and_says_if_it_is_cut_short(monkeypatch):
    match = Match("grim", game=PD, noise=0.05)
    whole = equilibrium(match, rounds=20)
    assert not whole.unravelling_cut_short
    lines = [line.split()[:3] for line in str(whole).splitlines()]
    assert ["1", "row", "19"] in lines
    assert ["2", "column", "18"] in lines
    monkeypatch.setattr("ipdsim.repeated.equilibrium.UNRAVELLING_WORK", 6_000)
    cut = equilibrium(match, rounds=20)
    assert (len(cut.unravelling), cut.to_dict()["unravelling_cut_short"]) == (3, True)
    assert "Give fewer rounds" in str(cut)


def test_a_known_end_sees_only_the_states_that_it_leaves_time_for():
    states = {"a": {"play": "D", "next": {"C": "b"}}, "b": {"play": "D", "next": "c"}}
    match = Match({"states": states | {"c": {"play": "C"}}}, game=PD)
    assert equilibrium(match, rounds=2).subgame_perfect
    assert not equilibrium(match, rounds=3).subgame_perfect


@pytest.mark.parametrize("seat", [0, 1])
def test_a_learner_with_a_window_is_an_automaton(seat):
    game = Game([[3, 0], [5, 1]], [[2, 7], [-1, 4]])
    players = ("tft", "learner:alpha=0.8,beta=1,memory=2")[:: 1 - 2 * seat]
    match = Match(*players, game=game, noise=(0.05, 0.2))
    result = equilibrium(match, continuation=0.9)
    reply = result.best_reply[seat]
    assert payoff_with(match, seat, reply.player, continuation=0.9) == approx(reply.payoff)
    for other in ("allc", "alld", "tft", "pavlov"):
        assert payoff_with(match, seat, other, continuation=0.9) <= reply.payoff + 1e-12
    assert not result.nash


def test_a_learner_with_unbounded_memory(cli):
    data = cli("equilibrium learner:alpha=0.8,beta=1 tft --continuation 0.9 --json").data
    assert data["gain"] == [approx(1 - data["payoffs"][0]), None]
    assert (data["nash"], data["best_reply"][1]) == (False, None)
    assert data["gain_reason"]
    assert "such as memory=4" in cli("equilibrium learner:alpha=0.8,beta=1").refusal(3)
    line = f"equilibrium learner:alpha=0.5,beta=1 equalizer --game {PD}"
    assert "gain is nil" in cli(line).refusal(3)
    assert "no exact answer" in cli("equilibrium q-learner tft").refusal(3)


def test_refusals(cli):
    assert "Give one of them" in cli("equilibrium tft --rounds 5 --continuation 0.5").refusal()
    assert "can cover 100,000 rounds" in cli("equilibrium tft --rounds 1e9").refusal(3)
    assert "for the long run" in cli("equilibrium tft --continuation 0.99999999").refusal(3)
    with pytest.raises(InputError, match="must be a Match"):
        equilibrium("tft")
    with pytest.raises(UnsolvableError, match="too rare"):
        equilibrium(Match("memory-one:cc=1,cd=0,dc=0,dd=0", game=PD, noise=1e-14))


@pytest.mark.parametrize("line", ["--continuation 0.6", "--rounds 6"])
def test_plots(cli, tmp_path, line):
    assert cli(f"equilibrium tft {line} --plot", tmp_path / "check.png").status == 0
    assert (tmp_path / "check.png").stat().st_size > 10_000


def test_a_chance_that_underflows_is_still_a_chance():
    # At last it leaves DD, so in the long run a patient opponent gets 300 a round and not 200.
    match = Match("learner:alpha=1,beta=10,memory=1", "alld", game="R=300,S=0,T=500,P=100")
    with pytest.raises(UnsolvableError, match="too rare"):
        equilibrium(match)
    assert equilibrium(match, continuation=0.9).gain[1] > 0


@pytest.mark.parametrize("seat", [0, 1])
def test_a_rule_with_few_states_is_answered_as_its_automaton_is(seat):
    table = random_automaton(np.random.default_rng(seat), (2, 2), 4, 0.5)

    class Tabled(Rule):
        def start(self, seat):
            return [0]

        def weight(self, state, action):
            return table.policy[int(state[0])][action]

        def learn(self, state, own, other, earnings):
            state[0] = table.transitions[int(state[0])][own][other]

    matches = (
        Match(*["tft", one][:: 1 - 2 * seat], game=PD, noise=(0.02, 0.1))
        for one in (Tabled(), table)
    )
    ours, theirs = (equilibrium(match, continuation=0.9) for match in matches)
    assert ours.gain == approx(theirs.gain, abs=1e-9)
    assert min(ours.gain) > 0.01
