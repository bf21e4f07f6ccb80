"""Every public name can be learned from ``help()``, and every example in the source runs."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import pytest

from ipdsim.players.rule import RULES

ROOT = Path(__file__).parents[1]
PUBLIC_MODULES = (
    "ipdsim",
    "ipdsim.agents.stochastic",
    "ipdsim.population",
    "ipdsim.solution",
    "ipdsim.stochastic",
    "analytic.paper",
)
ASSEMBLERS = "of", "to"  # class methods by which the package puts its own results together


def is_ours(item):
    return getattr(item, "__module__", "").partition(".")[0] in ("ipdsim", "analytic")


def exported(module):
    """What ``__all__`` lists or, without one, the public classes that the module defines."""
    if hasattr(module, "__all__"):
        return [getattr(module, name) for name in module.__all__]
    classes = inspect.getmembers(module, inspect.isclass)
    return [c for name, c in classes if c.__module__ == module.__name__ and name[0] != "_"]


def constructors(item):
    for name in dir(item) if inspect.isclass(item) else ():
        static = isinstance(inspect.getattr_static(item, name), classmethod | staticmethod)
        if static and name[0] != "_" and name not in ASSEMBLERS and is_ours(getattr(item, name)):
            yield getattr(item, name)


PUBLIC = {
    f"{found.__module__}.{found.__qualname__}": found
    for module in PUBLIC_MODULES
    for item in exported(importlib.import_module(module))
    if not inspect.ismodule(item)
    for found in (item, *constructors(item))
}


def examples():
    """Each docstring with an example, from the modules whose source has one."""
    for path in sorted([*ROOT.glob("ipdsim/**/*.py"), *ROOT.glob("analytic/**/*.py")]):
        if ">>>" in path.read_text(encoding="utf-8"):
            name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            module = importlib.import_module(name.removesuffix(".__init__"))
            yield from (test for test in doctest.DocTestFinder().find(module) if test.examples)


EXAMPLES = {test.name: test for test in examples()}


def described(item, heading):
    """The names in a NumPy-style section that have a description under them."""
    text = inspect.cleandoc(item.__doc__ or "")
    section = re.search(rf"^{heading}\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)", text, re.M | re.S)
    entries = re.findall(r"^(\S[^:\n]*).*\n +\S", section[1], re.M) if section else []
    return {name.strip(" *") for entry in entries for name in entry.split(",")}


def parameters(item):
    if inspect.isclass(item) and issubclass(item, Exception) and not is_ours(item.__init__):
        return {}
    return inspect.signature(item).parameters


@pytest.mark.parametrize("name", PUBLIC)
def test_every_parameter_is_described(name):
    item = PUBLIC[name]
    taken, listed = parameters(item), described(item, "Parameters")
    attributes = described(item, "Attributes")
    assert not {key for key in taken if key[0] != "_"} - listed - attributes
    if not any(each.kind is each.VAR_KEYWORD for each in taken.values()):
        assert not listed - set(taken), "described, but not in the signature"
    if hasattr(item, "report"):
        assert not {key for key in attributes - set(taken) if not hasattr(item, key)}


@pytest.mark.parametrize("name", PUBLIC)
def test_an_example_shows_a_value(name):
    assert "\nExamples\n--------\n" in inspect.cleandoc(PUBLIC[name].__doc__ or "")
    assert any(example.want for example in EXAMPLES[name].examples)


@pytest.fixture
def _own_rules_forgotten():
    """A rule is known by name once it is defined, which must not reach other tests."""
    before = dict(RULES)
    yield
    RULES.clear()
    RULES.update(before)


@pytest.mark.usefixtures("_own_rules_forgotten")
@pytest.mark.parametrize("name", EXAMPLES)
def test_example_runs(name, tmp_path, monkeypatch):
    if name.startswith("ipdsim.players.axelrod."):
        pytest.importorskip("axelrod")
    monkeypatch.chdir(tmp_path)
    test, report = EXAMPLES[name], []
    if name in PUBLIC:  # it must run as pasted, with its own imports
        test.globs = {"__name__": "__main__"}
    result = doctest.DocTestRunner(verbose=False).run(test, out=report.append)
    assert not result.failed, "".join(report)
