"""A verb is declared once, and is then a command and a method of studies."""

import inspect
import sys
from importlib import import_module
from types import SimpleNamespace

import pytest
from matplotlib.figure import Figure

import ipdsim
from ipdsim import InputError, Study, cli, load_sweep, sweep, verbs
from ipdsim.core.options import Count, Flag, Real
from ipdsim.specifications.run import OPTIONS, Run
from ipdsim.verbs.method import Method
from ipdsim.verbs.verb import Argument, Verb

SIZE = Count("size", "Members.", 2, 1000, default=10)
PULL = Real("pull", "Strength.", 0, 9, default=1.0)
DOUBLED = Flag("doubled", "Twice as much.")


class Toy(Method):
    """Kinds, an optional network, a column for each kind, a list in a row, and its own picture."""

    name, options = "toy", (SIZE, PULL, DOUBLED)
    seated, network, fewest_players = False, None, 0
    diagnostics = {"roots": list}  # noqa: RUF012

    def measures(self, grid):
        return ["total", "error_total", *(f"mass_{i + 1}" for i in range(len(grid.base.players)))]

    def row(self, cell, run):
        size, pull, doubled = cell.keywords(self.options).values()
        if size == 3:
            raise MemoryError
        masses = {f"mass_{i + 1}": player.parameters["p"] for i, player in enumerate(cell.players)}
        total = size * pull * (1 + doubled) + (cell.network.agents if cell.network else 0)
        return masses | {"total": total, "error_total": 0.5, "roots": [0.5] * (size // 4)}

    def plot(self, sweep, column, ax=None):
        return Figure(label="toy") if column == "total" else None


@pytest.fixture
def toy(monkeypatch):
    def call(*players, **keywords):
        return f"{players} {keywords}"

    verb = Verb(call, [Argument("A ...", "Kinds.", many=True)], Toy.options, [Toy()])
    monkeypatch.setitem(sys.modules, "ipdsim.verbs.toy", SimpleNamespace(VERB=verb))
    for listing in (verbs.VERBS, cli.COMMANDS):
        monkeypatch.setitem(listing, "toy", "Plays.")
    verbs.all_methods.cache_clear()
    yield
    verbs.all_methods.cache_clear()


def test_a_new_verb_is_a_command(toy, cli):
    printed = cli("toy a b --size 1e2 --doubled").out
    assert printed == "('a', 'b') {'size': 100, 'pull': 1.0, 'doubled': True}\n"
    assert "size must be at least 2" in cli("toy a --size 1").refusal()
    assert "Members." in cli("toy --help").out


def test_a_new_verb_is_a_method_whose_options_are_keys_and_axes(toy, tmp_path):
    axes = {"size": {"from": 2, "to": 8, "count": 4, "scale": "log"}, "players.3.p": [0.25]}
    study = Study(["random:p=0.5"] * 3, methods="toy", pull=2, doubled=True, axes=axes)
    for _ in range(2):  # the row that fails makes the second run take up the stored table
        result = sweep(study, tmp_path, workers=1, progress=False)
    assert load_sweep(tmp_path).table.to_pylist() == result.table.to_pylist()
    table = result.table.to_pydict()
    assert table["size"] == [2, 3, 5, 8]
    assert table["total"] == [8, None, 20, 32]
    assert table["roots"] == [[], None, [0.5], [0.5, 0.5]]
    assert (table["mass_1"][0], table["mass_3"][0]) == (0.5, 0.25)
    assert '"[0.5, 0.5]"' in (tmp_path / "results.csv").read_text()
    assert "5.0e-01" in str(result)
    assert result.plot().get_label() == "toy"
    assert result.plot("mass_1").axes[0].get_ylabel() == "mass 1"


def test_a_method_may_do_without_players_and_have_a_network(toy):
    axes = {"network.size": [6], "toy.size": [4], "payoff.C.D": [1]}
    study = Study(methods="toy", network="ring:8", axes=axes)
    assert sweep(study, workers=1, progress=False).table["total"].to_pylist() == [10]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"pull": 2}, "pull changes nothing for simulate. Add toy to methods."),
        ({"axes": {"pull": [2]}}, "axis pull changes nothing for simulate. Add toy"),
        ({"pul": 2}, "Did you mean 'pull'?"),
        ({"methods": "toy", "doubled": "no"}, "doubled must be true or false"),
        ({"methods": "toy", "noise": 0.1}, "noise changes nothing for toy"),
        ({"methods": ["toy", "exact"]}, "do not go together"),
        (
            {"methods": "toy", "network": "ring:8", "axes": {"size": [4]}},
            "toy.size or network.size",
        ),
    ],
)
def test_an_option_that_no_method_reads_is_refused(toy, keywords, message):
    with pytest.raises(InputError, match=message):
        Study("random", **keywords)


@pytest.mark.parametrize(
    ("name", "functions"),
    [
        ("simulate", [ipdsim.Match, ipdsim.simulate]),
        ("solve", [ipdsim.Match, ipdsim.solve]),
        ("validate", [ipdsim.Match, ipdsim.validate]),
        ("equilibrium", [ipdsim.Match, ipdsim.equilibrium]),
        ("tournament", [ipdsim.tournament]),
        ("population", [ipdsim.Population, ipdsim.simulate_population]),
    ],
)
def test_every_option_is_a_python_keyword_with_the_same_default(name, functions):
    keywords = {key: default for function in functions for key, default in defaults(function)}
    declared = {one.name: one.default for one in import_module(f"ipdsim.verbs.{name}").VERB.options}
    assert declared.items() <= keywords.items()


def test_a_run_has_the_defaults_of_its_options():
    assert dict(defaults(Run)) == {one.name: one.default for one in OPTIONS} | {"progress": True}


def defaults(function):
    return [(name, slot.default) for name, slot in inspect.signature(function).parameters.items()]
