"""A simulated laboratory, whose subjects are Mesa agents and so share no loop with a fit."""

from copy import copy
from types import SimpleNamespace

import pandas as pd

import ipdsim

GAME = ipdsim.parse_game("R=40,S=12,T=50,P=25")
SUBJECTS, MATCHES, CONTINUATION = 40, 8, 0.75


def laboratory(players, random, carry_over=False, tremble=0.0, game=GAME, matches=MATCHES):
    """One session: in each match all are paired anew, and play for one random length."""
    rows, agents, fresh = [], [], {}
    for player in set(players):
        fresh[player] = next(iter(ipdsim.MatchModel(ipdsim.Match(player, game=game)).agents))
        fresh[player].model = SimpleNamespace(draws=random, noise=tremble)
    for match in range(matches):
        if not (carry_over and agents):  # these agents replace their state, so a shallow copy does
            agents = [copy(fresh[player]) for player in players]
        length = random.geometric(1 - CONTINUATION)
        for pair in random.permutation(len(players)).reshape(-1, 2).tolist():
            for round in range(1, length + 1):
                for subject in pair:
                    agents[subject].act()
                for subject, partner in (pair, pair[::-1]):
                    own, other = agents[subject].action, agents[partner].action
                    agents[subject].meet(other)
                    rows.append((subject, match, round, "CD"[own], "CD"[other]))
    return pd.DataFrame(rows, columns=["subject", "match", "round", "action", "other"])
