"""The named strategies: their moves, their published values, and how they take a seat."""

import numpy as np
import pytest

from ipdsim import Automaton, Game, InputError, Match, Strategy, simulate, solve, validate
from ipdsim.players import parse_player
from ipdsim.players.rule import RULES
from ipdsim.players.strategies import RECIPES

approx = pytest.approx

PD = "R=3,S=0,T=5,P=1"
UNEVEN = Game([[3, 0], [5, 1]], [[2, 7], [-1, 4]])
LOPSIDED = Game([[3, 0], [5, 1]], [[4, 6], [-1, 2]])  # a dilemma for both, with other payoffs
RPS = Game([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], actions=["rock", "paper", "scissors"])
EVERY = [
    *(name for name in RECIPES if not name.startswith("memory")),
    "memory-one:cc=0.9,cd=0.2,dc=0.7,dd=0.1,opening=0.4",
    "memory-n:table=" + ";".join(str(n / 16) for n in range(1, 16)) + ";1",
    "grim:opening=D",
    "random:p=0.3",
]


def cooperation(player, history, game=PD, seat=0):
    """The chance of C after a history such as "CC CD", the player's own move first."""
    automaton = Match(player, game=game).seated[seat]
    state = automaton.start
    for own, other in history.split():
        state = automaton.transitions[state][own == "D"][other == "D"]
    return automaton.policy[state][0]


def vector(player, **seating):
    return [cooperation(player, last, **seating) for last in ("CC", "CD", "DC", "DD")]


@pytest.mark.parametrize(
    ("player", "other", "own"),
    [
        ("allc", "CDDC", "CCCC"),
        ("alld", "CDDC", "DDDD"),
        ("tft", "CDDCC", "CCDDC"),
        ("stft", "CDDCC", "DCDDC"),
        ("tft:opening=d", "CDDCC", "DCDDC"),
        ("stft:opening=C", "CDDCC", "CCDDC"),
        ("t2", "CDCCCDDDC", "CCDDCCDDC"),
        ("tf2t", "DCDDDCC", "CCCCDDC"),
        ("tf2t:opening=D", "DDCC", "DCDC"),
        ("grim", "CCDCCC", "CCCDDD"),
        ("grim:opening=D", "CCC", "DDD"),
        ("pavlov", "CDCCDC", "CCDDDC"),
        ("memory-n:table=" + ";".join("1111000011110000"), "DCDDCC", "CCDCDD"),  # the older move
    ],
)
@pytest.mark.parametrize("seat", [0, 1])
def test_moves(player, other, own, seat):
    outcomes = [first + second for first, second in zip(own, other, strict=True)]
    chances = [cooperation(player, " ".join(outcomes[:n]), seat=seat) for n in range(len(own))]
    assert chances == [move == "C" for move in own]


@pytest.mark.parametrize(
    ("player", "published"),
    [
        ("extort:chi=3", [11 / 13, 1 / 2, 7 / 26, 0]),
        ("extort", [8 / 9, 1 / 2, 1 / 3, 0]),
        ("generous", [1, 1 / 8, 1, 1 / 4]),
        ("gtft", [1, 1 / 3, 1, 1 / 3]),
        ("extort:chi=3,phi=1/13", [9 / 13, 0, 7 / 13, 0]),
    ],
)
def test_published_vectors(player, published):
    assert vector(player) == vector(player, seat=1) == published


@pytest.mark.parametrize(
    ("players", "settings", "payoffs", "digits"),
    [
        ("extort:chi=3 allc", {}, (41 / 11, 21 / 11), 12),
        ("memory-one:cc=11/13,cd=1/2,dc=7/26,dd=0 allc", {}, (41 / 11, 21 / 11), 12),
        ("extort:chi=3 allc", {"continuation": 0.9}, (3.576, 2.136), 12),
        ("extort:chi=3 allc", {"noise": 0.01}, (3.720355, 1.885041), 6),
        ("extort allc", {}, (7 / 2, 9 / 4), 12),
        ("extort pavlov", {}, (9 / 4, 13 / 8), 12),
        ("generous alld", {}, (7 / 9, 17 / 9), 12),
        ("extort allc", {"game": "R=2,S=-1,T=3,P=0"}, (16 / 7, 8 / 7), 12),
        ("gtft alld", {}, (2 / 3, 7 / 3), 12),
        ("tft tft", {"noise": 0.01}, (2.25, 2.25), 12),
        ("pavlov pavlov", {"noise": 0.01}, (2.951092,) * 2, 6),
        ("gtft gtft", {"noise": 0.01}, (2.970322,) * 2, 6),
        ("grim grim", {"noise": 0.01}, (1.0299,) * 2, 6),
        ("memory-one:cc=1,cd=0,dc=0,dd=0 " * 2, {"noise": 0.01}, (1.0397,) * 2, 4),
        ("tft tft", {}, (3, 3), 12),
        ("tft stft", {}, (2.5, 2.5), 12),
        ("stft stft", {}, (1, 1), 12),
        ("allc alld", {"noise": 0.1}, (0.41, 4.41), 12),
        ("tft alld", {"continuation": 0.9}, (0.9, 1.4), 12),
        ("alld tft", {"game": UNEVEN, "rounds": 10}, (1.4, 3.5), 12),
        ("tft alld", {"game": UNEVEN, "rounds": 10}, (0.9, 4.3), 12),
    ],
)
def test_reference_payoffs(players, settings, payoffs, digits):
    horizon = {"game": PD, "noise": 0} | settings
    match = Match(*players.split(), game=horizon.pop("game"), noise=horizon.pop("noise"))
    assert solve(match, **horizon).payoffs == approx(payoffs, abs=10.0**-digits / 2)


@pytest.mark.parametrize("noise", [1e-12, 1e-15, 1e-18])
def test_the_least_noise_spreads_tit_for_tat_evenly(noise):
    frequencies = solve(Match("tft", game=PD, noise=noise)).frequencies
    assert list(frequencies.values()) == approx([0.25] * 4, abs=1e-12)


def test_two_unequal_memory_one_players():
    match = Match("memory-one:cc=.9,cd=.2,dc=.7,dd=.1", "memory-one:cc=.8,cd=.1,dc=.6,dd=.3")
    expected = [0.18965517, 0.21954023, 0.22586207, 0.36494253]
    assert list(solve(match).frequencies.values()) == approx(expected, abs=5e-9)


@pytest.mark.parametrize("engine", ["compiled", "mesa"])
def test_reference_runs(engine):
    def totals(*players, game=PD):
        run = simulate(Match(*players, game=game), rounds=10, replicates=2, engine=engine)
        return [10 * payoff for payoff in run.payoffs]

    grim = Strategy("grim")
    assert [totals(grim, other)[0] for other in ("alld", "allc")] == approx([9, 30])
    assert totals("alld", "tft", game=UNEVEN) == approx([14, 35])
    assert totals("tft", "alld", game=UNEVEN) == approx([9, 43])

    # Four standard errors: a round's payoff has a spread below 1.5.
    noisy = Match("allc", "alld", game=PD, noise=0.1)
    assert simulate(noisy, rounds=2500, replicates=4, seed=1, engine=engine).payoffs == approx(
        (0.41, 4.41), abs=4 * 1.5 / 100
    )
    ending = simulate(
        Match("tft", "alld", game=PD), continuation=0.9, replicates=1000, seed=1, engine=engine
    )
    assert ending.payoffs[0] == approx(0.9, abs=4 * ending.stderr["DD"])


def test_noise_acts_through_every_command(cli):
    line = f"allc alld --game {PD} --noise 0.1 --json"
    assert cli(f"solve {line}").data["payoffs"] == approx([0.41, 4.41])
    assert cli(f"equilibrium {line}").data["payoffs"] == approx([0.41, 4.41])
    error = 4 * 1.5 / 800  # four standard errors of 640,000 rounds
    for more, tolerance in ("", 1e-12), ("--simulate --rounds 10000 --seed 1", error):
        matrix = cli(f"tournament {line} {more}").data["payoffs"]
        assert [matrix[0][1], matrix[1][0]] == approx([0.41, 4.41], abs=tolerance)
    run = cli(f"simulate {line} --rounds 10000 --seed 1").data
    assert run["payoffs"] == approx([0.41, 4.41], abs=error)
    assert validate(Match("allc", "alld", game=PD, noise=0.1), rounds=1000, seed=1).agrees


@pytest.mark.parametrize("seat", [0, 1])
def test_zero_determinant_relations_hold_in_an_asymmetric_game(seat):
    generator = np.random.default_rng(seat)
    reward, punishment = LOPSIDED.payoffs[:, 0, 0], LOPSIDED.payoffs[:, 1, 1]
    for _ in range(5):
        other = Strategy("memory-n", table=generator.random(16))

        def payoffs(player, other=other):
            players = (other, player) if seat else (player, other)
            return np.array(solve(Match(*players, game=LOPSIDED)).payoffs)

        for player, base in ("extort:chi=2.5", punishment), ("generous:chi=2.5", reward):
            surplus = payoffs(player) - base
            assert surplus[seat] == approx(2.5 * surplus[1 - seat])
        assert payoffs("equalizer:target=2.25")[1 - seat] == approx(2.25)


def test_an_equalizer_can_work_with_a_negative_phi():
    game = Game([[3, 0], [5, 1]], [[0, 1], [3, 4]])  # the column likes the row to defect
    for other in ("allc", "tft", "random"):
        assert solve(Match("equalizer:target=2.5", other, game=game)).payoffs[1] == approx(2.5)


def test_forgiveness_is_set_by_what_would_tempt_the_other_seat():
    assert vector("gtft", game=LOPSIDED) == [1, 1 / 2, 1, 1 / 2]
    assert vector("gtft", game=LOPSIDED, seat=1) == [1, 1 / 3, 1, 1 / 3]


@pytest.mark.parametrize("game", ["stag-hunt", "R=4,S=0,T=1,P=2", "R=1,S=2,T=1,P=0"])
def test_where_nothing_tempts_the_other_seat_all_is_forgiven(game):
    assert solve(Match("gtft", "alld", game=game)).frequencies["CD"] == 1


@pytest.mark.parametrize("player", EVERY)
@pytest.mark.parametrize("cooperative", [(1, 1), (0, 1), (1, 0)])
def test_the_order_of_a_games_actions_does_not_matter(player, cooperative):
    order = np.ix_(*([first, 1 - first] for first in cooperative))
    listed = Game(*(matrix[order] for matrix in LOPSIDED.payoffs), cooperative=cooperative)
    for players in (player, EVERY[-4]), (EVERY[-4], player):
        found = (solve(Match(*players, game=game), rounds=7) for game in (LOPSIDED, listed))
        assert next(found).payoffs == approx(next(found).payoffs)


def test_larger_games():
    paper = Automaton([[0, 1, 0]], np.zeros((1, 3, 3)))
    run = solve(Match("tft", paper, game=RPS), rounds=4).frequencies
    assert (run["rock/paper"], run["paper/paper"]) == approx((0.25, 0.75))
    assert solve(Match("allc", "random", game=RPS)).frequencies["rock/paper"] == approx(1 / 3)
    for player in {*EVERY} - {"allc", "random", "random:p=0.3", "tft"}:
        with pytest.raises(InputError, match="needs a 2x2 game, got 3x3"):
            Match(player, game=RPS)
    with pytest.raises(InputError, match="both seats need the same actions"):
        Match("tft", game=Game(np.eye(2, 3), np.eye(2, 3)))


@pytest.mark.parametrize("text", [*EVERY, "extort:chi=3,phi=0.01,opening=D", "stft:opening=C"])
def test_the_text_form_round_trips(text):
    assert str(parse_player(text)) == text


def test_parameters_can_be_swept():
    player = parse_player("EXTORT: Chi=3")
    assert player.parameters == {"chi": 3, "phi": None, "opening": 1}
    assert player.with_parameters(chi=2) == Strategy("extort") != Strategy("generous")
    with pytest.raises(InputError, match="unknown extort parameter 'alpha'"):
        player.with_parameters(alpha=1)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("extort:chi=0.5", "chi must be at least 1 in this game, got 0.5"),
        ("extort:chi=3,phi=0.1", "at most 0.07692307692307693 at chi 3"),
        ("generous:phi=0", "phi must be above 0"),
        ("equalizer:target=4", "target must be between 1 and 3 in this game, got 4"),
        ("extort:chi=5 --game R=3,S=1,T=4,P=0", "chi must be between 1 and 4 in this game"),
        ("equalizer --game R=1,S=0,T=0,P=1", "no target is feasible"),
        ("gtft --game R=3,S=0,T=9,P=1", "gtft:forgiveness=0.2"),
        ("extort:phi=1e-17", "phi must be at least 1e-08"),
        ("gtft:forgiveness=30", "For 30%, write 0.3"),
        ("tft:opening=nice", "opening must be C, D or the chance of C"),
        ("memory-one:cc=1,dd=0", "needs a value for cd and dc"),
        ("memory-one:cc=1/0,cd=0,dc=0,dd=0", "cc must be a finite number"),
        ("memory-n:table=1;0;1", "4, 16, 64, ... numbers separated by ';', got 3"),
        ("allc:opening=D", "unknown allc parameter"),
        ("pavlow", "Did you mean 'pavlov'"),
    ],
)
def test_refusals(cli, line, words):
    game = "" if "--game" in line else f"--game {PD}"
    assert words in cli(f"solve {line} {game}").refusal()


def test_the_ends_of_a_feasible_range_are_feasible():
    assert vector("extort:chi=3,phi=0.07692307692307693")[1] == 0
    assert vector("equalizer:target=1")[3] == 0
    assert vector("equalizer:target=3")[0] == 1


def test_players_lists_them_all(cli):
    listed = {entry["name"]: entry for entry in cli("players --json").data["players"]}
    assert listed.keys() == {"learner", "q-learner", "axelrod", *RECIPES, *RULES}
    assert listed["ewa"]["required"] == ["phi", "delta", "kappa", "sensitivity"]
    assert listed["memory-one"]["required"] == ["cc", "cd", "dc", "dd"]
    assert all(f"\n{name} " in cli("players").out for name in ("tft", "q-learner"))


def test_an_automaton_takes_its_names_from_arrays_and_numbers():
    player = Automaton(np.eye(2), np.zeros((2, 2, 2)), name=7, states=np.array(["a", "b"]))
    assert (str(player), player.states) == ("7", ("a", "b"))
