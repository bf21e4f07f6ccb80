"""The text files of other solvers. In all but lrsnash's, the row action changes fastest.

lrsnash      the two sizes on a line, then the row player's matrix and the column player's
GameTracer   (.gam) the number of players, the sizes, then all payoffs of each player in turn
GAMUT        (SimpleOutput) a line ``[i j] : [ payoff payoff ]`` for each outcome
Gambit       (.nfg) see ``nfg``
"""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.games.cooperation import with_cooperation
from ipdsim.games.game import Cooperative, Game
from ipdsim.games.readers.nfg import Tokens, game_from_nfg

COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
GAMUT = re.compile(r"\s*+\[[\d \t]++\][ \t]*+:")
GAM = re.compile(r"\s*+\d[ \t]*+\n\s*+\d++([ \t]++\d++)++[ \t]*+\n\s*\n")
LRSNASH = re.compile(r"[\n ]*+(\d{1,3})[ \t]++(\d{1,3})[ \t]*+\n(\s*\n)?([-+.\d/eE\s]++)")


def solver_game(text: str, suffix: str) -> Callable[[Cooperative | None, str], Game] | None:
    """What makes the game, given its cooperative actions and name, if the text is a solver's."""
    if suffix == ".nfg" or text.lstrip().startswith(("NFG ", "EFG ")):
        return partial(game_from_nfg, text)
    declared = re.search(r"^# ?Actions:\s+(\d{1,9})\s+(\d{1,9})", text, re.MULTILINE)
    text = COMMENT.sub("", text) + "\n"
    if GAMUT.match(text):
        tokens = Tokens(re.sub(r"[\[\]:]", r" \g<0> ", text), "a GAMUT file")
        found = {}
        while tokens.next:
            place = tokens.take(r"\[", "'[' and an outcome").place
            outcome = tokens.size(1), tokens.size(1)
            for mark in "]:[":
                tokens.take(re.escape(mark), "'] : [' after two players' actions")
            if outcome in found:
                raise InputError(f"{place} of this GAMUT file lists an outcome again. Keep one.")
            found[outcome] = tokens.payoff(), tokens.payoff()
            tokens.take(r"\]", "']' after two players' payoffs")
        m, n = np.max(list(found), axis=0)
        if len(found) != m * n or (declared and declared.groups() != (str(m), str(n))):
            raise InputError(f"this GAMUT file has {len(found)} outcomes. List those it lacks.")
        row, column = np.reshape([found[key] for key in sorted(found)], (m, n, 2)).transpose(
            2, 0, 1
        )
    elif suffix == ".gam" or GAM.match(text):
        tokens = Tokens(text, "a GameTracer .gam file")
        tokens.take("2", "2 for a game of two players")
        m, n = tokens.size(), tokens.size()
        row, column = np.reshape(tokens.rest(2 * m * n), (2, n, m)).transpose(0, 2, 1)
    elif _is_lrsnash(text):
        tokens = Tokens(text, "an lrsnash file")
        m, n = tokens.size(), tokens.size()
        row, column = np.reshape(tokens.rest(2 * m * n), (2, m, n))
    else:
        return None
    return partial(with_cooperation, row, column, None)


def _is_lrsnash(text: str) -> bool:
    """Whether two whole numbers are sizes, and not the first row of a matrix with two columns."""
    if not (found := LRSNASH.fullmatch(text)):
        return False
    rows = [len(line.split()) for line in found[4].split("\n", 1000) if line.strip()]
    fits = sum(rows) == 2 * int(found[1]) * int(found[2])
    # Two stacked matrices have an even number of rows, and with the sizes lrsnash has an odd one.
    return (fits and len(rows) > 1 and len(rows) % 2 == 0) or bool(found[3] and set(rows) != {2})
