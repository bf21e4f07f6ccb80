"""What changes a fingerprint, and what does not."""

import doctest
import os
import subprocess
import sys

import pytest

from ipdsim.core import fingerprint as module
from ipdsim.core.fingerprint import fingerprint

CODE = '''
import dataclasses, enum, functools, math, random, re, threading, types
import numpy as np
RATE, UNUSED = 0.11, 0.99
TABLE = {"a": [0.12], "b": {"x", "y", "z", (1, "w")}}
WEIGHTS = np.array([0.13, 1])
SETTINGS = types.SimpleNamespace(bias=0.14, pattern=re.compile("0.15"))
OTHERS = np.random.default_rng(), random.random, threading.Lock(), object()
class Mood(enum.Enum):
    CALM = 0.16
@dataclasses.dataclass(frozen=True)
class Options:
    size: float = 0.17
    @functools.cached_property
    def area(self): return self.size**2
OPTIONS = Options()
@functools.singledispatch
def chosen(x): return 0.32
def scaled(factor):
    return lambda x: factor * x
halve = scaled(0.18)
@functools.lru_cache
def cached(x):
    return cached(x - 1) if x else 0.19
def helper(x, shift=0.21, *, more=0.22):
    return math.exp(x) + cached(1) + shift + more
bound = functools.partial(helper, 0.23)
class Base:
    limit = 0.24
    def first(self): return 0.25
    def second(self): return 0.26
class Agent(Base):
    """Words."""
    @property
    def level(self): return 0.27
    @staticmethod
    def fixed(): return 0.28
    @classmethod
    def shared(cls): return 0.29
    @functools.cached_property
    def once(self): return 0.31
    def policy(self):
        """More words."""
        try: super().first()
        except KeyError: pass
        if self.limit in {"p", "q", "r"}: return [RATE * x for x in WEIGHTS]
        return TABLE, SETTINGS, OTHERS, Mood.CALM, OPTIONS.area, chosen(1), halve(1), bound()
'''


def of(code, name="__main__"):
    scope = {"__name__": name}
    exec(code, scope)
    return fingerprint(scope["Agent"])


@pytest.mark.parametrize(
    ("old", "new"),
    [(f"0.{number}", "0.5") for number in range(11, 33) if number % 10]
    + [("math.exp", "math.log"), ("RATE * x", "RATE + x"), ("KeyError", "OSError"), ('"q"', '"s"')],
)
def test_any_edit_that_the_class_can_reach_counts(old, new):
    assert of(CODE.replace(old, new)) != of(CODE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "  # a comment\n\n"),
        ("0.99", "0.5"),
        ("Words.", "Others."),
        ('"""More words."""', ""),
        ("try: ", "try:\n            "),
        (": pass", ":\n            pass"),
        ("halve(1), bound()", "halve(\n1\n), bound(\n)"),
        ("def helper(x,", "def helper(x: float,"),
        (
            "import dataclasses, enum, functools, math,",
            "math = __import__('math')\nimport dataclasses, enum, functools,",
        ),
        (
            "first(self): return 0.25\n    def second(self): return 0.26",
            "second(self): return 0.26\n    def first(self): return 0.25",
        ),
    ],
)
def test_layout_and_words_do_not_count(old, new):
    assert old in CODE
    assert of(CODE.replace(old, new)) == of(CODE)


def test_scripts_and_modules_agree_whatever_their_hash_seed_and_use(tmp_path):
    (tmp_path / "agents.py").write_text(CODE)
    report = (
        "import copy, runpy; copy.copy(Agent()).policy()\n"
        f"print(runpy.run_path({module.__file__!r})['fingerprint'](Agent))"
    )
    for seed, code in enumerate([CODE, "from agents import Agent\n"]):
        printed = subprocess.check_output(
            [sys.executable, "-c", code + report],
            cwd=tmp_path,
            env=os.environ | {"PYTHONHASHSEED": str(seed)},
            text=True,
        )
        assert printed.strip() == of(CODE)


@pytest.mark.parametrize(
    "code",
    [
        "import aid\nclass Agent:\n def f(self): return aid.chance()",
        "from aid import chance\nclass Agent:\n def f(self): return chance()",
        "import aid\nclass Agent:\n held = aid\n def f(self): return self.held.chance()",
        "class Agent:\n def f(self):\n  from aid import chance\n  return chance()",
    ],
)
def test_helpers_in_another_module_count(code, tmp_path, monkeypatch):
    def with_helper(chance, unused):
        (folder := tmp_path / f"{chance}-{unused}").mkdir()
        (folder / "aid.py").write_text(f"P, Q = {chance}, {unused}\ndef chance(): return P")
        monkeypatch.syspath_prepend(folder)
        try:
            return of(code)
        finally:
            del sys.modules["aid"]

    assert with_helper(1, 1) == with_helper(1, 2) != with_helper(2, 1)


def test_deep_and_circular_data():
    def chain(end):
        first = last = []
        for _ in range(5000):
            last.append(last := [])
        last += [first, end]
        return first

    assert fingerprint(chain(1)) == fingerprint(chain(1)) != fingerprint(chain(2))


def test_the_example():
    assert doctest.testmod(module) == (0, 2)
