"""Results that are built on a solve pass on its error and lock-in."""

import re

import pytest

import ipdsim
from ipdsim import Match

approx = pytest.approx

STICKY = Match("learner:alpha=1,beta=2,memory=3", game="pd")


def words(figure):
    return " ".join(text.get_text() for text in figure.findobj(lambda a: hasattr(a, "get_text")))


def test_marks_and_validations_show_lock_in():
    folk = ipdsim.folk_theorem("pd", marks=[STICKY])
    check = ipdsim.validate(STICKY, rounds=50, replicates=8, seed=1)
    for result in (folk, check):
        early = re.search(r"pays\s([\d.]+)\sand", str(result))[1]
        assert float(early) == approx(ipdsim.solve(STICKY, rounds=1000).payoffs[0], abs=0.02)
        assert "to within" in str(result)
        assert "mostly DD" in str(result)
        assert '"first_reached"' in result.to_json()
        assert "locks in" in words(result.plot())


def test_an_equilibrium_check_shows_lock_in():
    states = ipdsim.solve(STICKY, continuation=0.9).lock_in
    check = ipdsim.equilibrium(STICKY, continuation=0.9)
    assert len(states) > 1
    assert check.lock_in == states
    assert str(states[0]) in str(check)
