"""A laboratory, and a likelihood, both made of Mesa agents: they share no code with a fit."""

import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import ipdsim


def agents(player, game):
    return list(ipdsim.MatchModel(ipdsim.Match(player, game=game)).agents)


def laboratory(players, game="pd", matches=6, seed=0, carry_over=False, tremble=0.0):
    """The first half sit in the rows, and meet one of the others in each match."""
    random, game, half = np.random.default_rng(seed), ipdsim.parse_game(game), len(players) // 2
    rows, seated = [], None
    for match in range(matches):
        if not (carry_over and seated):
            seated = [agents(player, game)[at >= half] for at, player in enumerate(players)]
        length = random.integers(3, 9)
        for pair in enumerate(half + random.permutation(half)):
            for round in range(1, length + 1):
                moves = []
                for subject in pair:
                    chances = np.array(seated[subject].policy())
                    chances += tremble * ((1 - chances) / (len(chances) - 1) - chances)
                    moves.append(int(np.searchsorted(chances.cumsum()[:-1], random.random())))
                for seat, subject in enumerate(pair):
                    own, other = moves[seat], moves[1 - seat]
                    seated[subject].action = own
                    seated[subject].meet(other)
                    names = game.actions[seat][own], game.actions[1 - seat][other]
                    rows.append((subject, match, round, pair[0], seat + 1, *names))
    names = ["subject", "match", "round", "group", "seat", "action", "other"]
    return pd.DataFrame(rows, columns=names)


def logs(data, player, game="pd", carry_over=False, tremble=0.0):
    """Each subject's log-likelihood. ``game`` may be a function of the row."""
    totals, agent = {}, None
    for row in data.sort_values(["subject", "match", "round"]).itertuples():
        played, seat = ipdsim.parse_game(game(row) if callable(game) else game), row.seat - 1
        if row.subject not in totals or (row.round == 1 and not carry_over):
            agent = agents(player, played)[seat]
        agent.payoffs = played.own_payoffs(seat).tolist()
        agent.action = played.actions[seat].index(row.action)
        chance = agent.policy()[agent.action]
        chance += tremble * ((1 - chance) / (played.shape[seat] - 1) - chance)
        totals[row.subject] = totals.get(row.subject, 0) + math.log(chance)
        agent.meet(played.actions[1 - seat].index(row.other))
    return np.array(list(totals.values()))


@pytest.fixture(scope="session")
def lab():
    return SimpleNamespace(play=laboratory, logs=logs)


@pytest.fixture(scope="session")
def learners():
    return laboratory(["learner:alpha=0.7,beta=0.5"] * 24, carry_over=True)


@pytest.fixture(scope="session")
def strategies():
    return laboratory(["alld", "tft", "tft", "grim"] * 8, tremble=0.08, seed=1)
