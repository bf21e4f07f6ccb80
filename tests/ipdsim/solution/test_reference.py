"""Values from independent programs: dense collocation, whole chains and enumerated histories."""

import math

import numpy as np
import pytest

from ipdsim import Game, Horizon, Match
from ipdsim.solution import run_moments, solve

TEXTBOOK = "R=3,S=0,T=5,P=1"
UNEVEN = Game([[3, 0], [5, 1]], [[2, 7], [-1, 4]])

# match, long run, its tolerance, 100 rounds, continuation 0.9, rounds times variance, relaxation
LONG_RUN = [
    (
        Match("learner:alpha=0.5,beta=0.5"),
        [0.17361335331, 0.234483054981, 0.234483054981, 0.357420536729],
        1e-10,
        [0.175196871, 0.234775193, 0.234775193, 0.355252744],
        [0.187901114, 0.237157712, 0.237157712, 0.337783462],
        [0.2241, 0.1686, 0.1686, 0.172],
        1.5,
    ),
    (
        Match("learner:alpha=0.8,beta=0.5"),
        [0.0704899920125, 0.171002246301, 0.171002246301, 0.587505515385],
        1e-10,
        [0.077954976, 0.174043214, 0.174043214, 0.573958595],
        [0.125850786, 0.194567278, 0.194567278, 0.485014658],
        [0.1747, 0.1026, 0.1026, 0.1459],
        5.4,
    ),
    (
        Match("learner:alpha=0.7,beta=1"),
        [0.0939001162511, 0.157973829998, 0.157973829998, 0.590152223754],
        1e-10,
        [0.0997135473, 0.159721688, 0.159721688, 0.580843078],
        [0.136762598, 0.173973686, 0.173973686, 0.51529003],
        [0.4685, 0.1005, 0.1005, 0.2822],
        6.3,
    ),
    (
        Match("learner:alpha=0.8,beta=1"),
        [0.110952657181, 0.117403390334, 0.117403390334, 0.654240562151],
        1e-10,
        [0.113032931, 0.120911079, 0.120911079, 0.64514491],
        [0.142117984, 0.145696317, 0.145696317, 0.566489382],
        [5.685, 0.1432, 0.1432, 3.372],
        45.0,
    ),
    (
        Match("learner:alpha=0.85,beta=1"),
        [0.525666740023, 0.05201590772, 0.05201590772, 0.370301444537],
        1e-09,
        [0.153311185, 0.0942166164, 0.0942166164, 0.658255582],
        [0.151047591, 0.128922624, 0.128922624, 0.591107162],
        [224.9, 2.405, 2.405, 141.9],
        480.0,
    ),
    (
        Match("learner:alpha=0.5,beta=1", game=TEXTBOOK),
        [0.159984134213, 0.184226785151, 0.184226785151, 0.471562295486],
        1e-10,
        [0.165263687, 0.185431954, 0.185431954, 0.463872404],
        [0.190861767, 0.196753309, 0.196753309, 0.415631616],
        [2.349, 0.6496, 0.6496, 1.089],
        10.0,
    ),
    (
        Match("learner:alpha=0.7,beta=0.3", "learner:alpha=0.4,beta=1.2", game=TEXTBOOK),
        [0.126065451016, 0.206991300286, 0.220222347381, 0.446720901316],
        1e-10,
        [0.132694181, 0.210961476, 0.218353585, 0.437990758],
        [0.169267845, 0.229506887, 0.215187077, 0.386038191],
        [0.7863, 0.596, 0.6222, 0.5094],
        7.6,
    ),
    (
        Match("learner:alpha=0.8,beta=0.5", game=TEXTBOOK, noise=0.02),
        [0.0874017510064, 0.1058205847, 0.1058205847, 0.700957079594],
        1e-08,
        [0.140267467, 0.113034159, 0.113034159, 0.633664214],
        [0.175292109, 0.16991596, 0.16991596, 0.484875971],
        [26.78, 0.6128, 0.6128, 18.35],
        200.0,
    ),
    (
        Match("learner:alpha=0.6,beta=0.4", "learner:alpha=0.75,beta=0.2", game=UNEVEN),
        [0.0220908576961, 0.382867127683, 0.0338157396566, 0.561226274964],
        1e-10,
        [0.0322648486, 0.373674467, 0.0457074172, 0.548353268],
        [0.0966452041, 0.323247498, 0.117116199, 0.462991099],
        [0.03463, 0.386, 0.05247, 0.3146],
        4.8,
    ),
    (
        Match("learner:alpha=0.8,beta=1", "tft", noise=0.01),
        [0.0437166412713, 0.131120833274, 0.137624083783, 0.687538441671],
        1e-10,
        [0.106201482, 0.124963165, 0.138341066, 0.630494286],
        [0.233950569, 0.111179885, 0.178454491, 0.476415055],
        [1.837, 0.04232, 0.04975, 1.105],
        35.0,
    ),
    (
        Match("pavlov", "learner:alpha=0.7,beta=0.5", game=TEXTBOOK, noise=0.01),
        [0.150117633746, 0.409427490596, 0.0298121784437, 0.410642697215],
        1e-10,
        [0.216312086, 0.374637815, 0.036910846, 0.372139253],
        [0.334798594, 0.325200384, 0.048950436, 0.291050587],
        [5.594, 1.587, 0.07805, 1.541],
        31.0,
    ),
    (
        Match(
            "learner:alpha=0.8,beta=0.4,foregone=1",
            "learner:alpha=0.6,beta=0.7,foregone=0.5",
            game=TEXTBOOK,
        ),
        [0.0296151782245, 0.0915136604928, 0.225650848106, 0.653220313177],
        1e-10,
        [0.0349684517, 0.100427125, 0.224087516, 0.640516907],
        [0.075031508, 0.154129975, 0.222567155, 0.548271361],
        [0.02891, 0.119, 0.2872, 0.2077],
        5.1,
    ),
]
WINDOW = [
    (Match("learner:alpha=0.8,beta=1,memory=1"), [0.209170532752, 0.198653381092]),
    (Match("learner:alpha=0.8,beta=1,memory=2"), [0.180298950711, 0.174960278841]),
    (Match("learner:alpha=0.8,beta=1,memory=3"), [0.160493523358, 0.160165386731]),
    (Match("learner:alpha=0.8,beta=1,memory=5"), [0.137263218267, 0.142203037358]),
    (Match("learner:alpha=0.8,beta=1,memory=8"), [0.122397815272, 0.129018513996]),
    (
        Match("learner:alpha=0.9,beta=0.25,memory=1", game=TEXTBOOK),
        [0.212135735957, 0.243445567591],
    ),
    (
        Match("learner:alpha=0.9,beta=0.25,memory=4", game=TEXTBOOK),
        [0.116803340935, 0.212064401525],
    ),
    (
        Match("learner:alpha=0.9,beta=0.25,memory=7", game=TEXTBOOK),
        [0.0826347519948, 0.172085060343],
    ),
    (Match("learner:alpha=1,beta=0.5,memory=3"), [0.138416868085, 0.181579985519]),
    (Match("learner:alpha=1,beta=0.5,memory=8"), [0.135621482397, 0.115728351863]),
]
SHIFT = [
    (Match("learner:alpha=0.8,beta=0.5"), 1, [0.200542616334, 0.2313480237]),
    (Match("learner:alpha=0.8,beta=0.5"), 2, [0.16746815218, 0.216061713409]),
    (Match("learner:alpha=0.8,beta=0.5"), 6, [0.104053954379, 0.184363902469]),
    (Match("learner:alpha=0.8,beta=0.5"), 12, [0.0786331178791, 0.173319907143]),
    (Match("learner:alpha=1,beta=0.5"), 1, [0.1978888242, 0.223199972207]),
    (Match("learner:alpha=1,beta=0.5"), 6, [0.0927009621471, 0.118757785426]),
    (Match("learner:alpha=1,beta=0.5"), 12, [0.0708335683432, 0.0602410274831]),
    (Match("learner:alpha=0.7,beta=0.4", game=TEXTBOOK), 3, [0.160343498419, 0.223835476087]),
    (Match("learner:alpha=0.7,beta=0.4", game=TEXTBOOK), 9, [0.115641381568, 0.201698814808]),
    (Match("learner:alpha=0.8,beta=1"), 12, [0.108651482793, 0.119138686107]),
    (Match("learner:alpha=0.8,beta=1"), 100, [0.110193853151, 0.117477564224]),
    (Match("learner:alpha=0.8,beta=1"), 1000, [0.11095265718, 0.117403390334]),
]
CLOSURE = [
    (Match("learner:alpha=0.5,beta=0.5"), [([0.1801876411, 0.2315470078], True)]),
    (Match("learner:alpha=0.8,beta=0.5"), [([0.1207078201, 0.1699536669], True)]),
    (Match("learner:alpha=0.9,beta=0.5"), [([0.1181411252, 0.1266958529], True)]),
    (Match("learner:alpha=0.92,beta=0.5"), [([0.9913706605, 0.004293021668], True)]),
    (Match("learner:alpha=0.95,beta=0.5"), [([0.9998488787, 7.555770674e-05], True)]),
    (Match("learner:alpha=0.8,beta=1"), [([0.7457665736, 0.05589500009], True)]),
    (
        Match("learner:alpha=0.8,beta=0.5", game=TEXTBOOK),
        [
            ([0.01563480882, 0.1029700476], True),
            ([0.1867237832, 0.1317956217], False),
            ([0.9923845801, 0.003779701008], True),
        ],
    ),
]


def values(result):
    return list(result.frequencies.values())


def symmetric(cc, cd):
    return [cc, cd, cd, 1 - cc - 2 * cd]


@pytest.mark.parametrize(
    ("match", "limit", "tolerance", "hundred", "discounted", "variance", "relaxation"), LONG_RUN
)
def test_unbounded_memory(match, limit, tolerance, hundred, discounted, variance, relaxation):
    solution = solve(match)
    assert values(solution) == pytest.approx(limit, abs=tolerance)
    assert solution.error < 1e-9
    assert solution.relaxation_time == pytest.approx(relaxation, rel=0.05)
    assert values(solve(match, rounds=100)) == pytest.approx(hundred, abs=1e-8)
    assert values(solve(match, continuation=0.9)) == pytest.approx(discounted, abs=1e-8)
    moments = run_moments(match, Horizon(10**12))
    assert moments.mean == pytest.approx(limit, abs=1e-8)
    assert moments.variance * 1e12 == pytest.approx(variance, rel=0.002)


@pytest.mark.parametrize(("match", "expected"), WINDOW)
def test_window(match, expected):
    assert values(solve(match)) == pytest.approx(symmetric(*expected), abs=1e-10)


@pytest.mark.parametrize(("match", "k", "expected"), SHIFT)
def test_shift(match, k, expected):
    solution = solve(match, method="shift", k=k)
    assert values(solution) == pytest.approx(symmetric(*expected), abs=1e-10)
    assert solution.error < 2e-10


@pytest.mark.parametrize("k", [1e6, "inf", math.inf])
def test_the_shift_tends_to_the_long_run(k):
    match, limit, *_ = LONG_RUN[6]
    assert values(solve(match, method="shift", k=k)) == pytest.approx(limit, abs=1e-10)


@pytest.mark.parametrize(("match", "roots"), CLOSURE)
def test_closure(match, roots):
    solution = solve(match, method="closure")
    expected = np.array([symmetric(*root) for root, _ in roots])
    assert np.array([values(root) for root in solution.roots]) == pytest.approx(expected, abs=1e-9)
    assert [root.stable for root in solution.roots] == [stable for _, stable in roots]
    assert values(solution) == pytest.approx(expected[0], abs=1e-9)


def test_three_actions():
    game = Game([[0, -1, 2], [1, 0, -1], [-1, 1, 0]], [[0, 1, -2], [-1, 0, 1], [1, -1, 0]])
    solution = solve(Match("learner:alpha=0.6,beta=0.8", "learner:alpha=0.7,beta=0.5", game=game))
    expected = [
        0.126275827301,
        0.125121805099,
        0.104850920069,
        0.108637095029,
        0.114331059243,
        0.10002871862,
        0.108093682587,
        0.110259383986,
        0.102401508066,
    ]
    assert values(solution) == pytest.approx(expected, abs=1e-9)
