"""Gambit's strategic-form files.

    NFG 1 R "title" { "player" "player" } STRATEGIES "comment" BODY

STRATEGIES is two counts, or two lists of names, in braces. BODY has an entry for every outcome,
with the row player's action changing fastest: either two payoffs each, or the number of one of the
listed { "label" payoff payoff } outcomes, where 0 pays nothing. The comment may be left out.
"""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.games.cooperation import with_cooperation
from ipdsim.games.game import MAX_ACTIONS, Cooperative, Game
from ipdsim.games.readers.cells import Field

MAX_OUTCOMES = 2 * MAX_ACTIONS**2  # twice what the largest game can use
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}]|[^\s{},"]+|"', re.DOTALL)


class Tokens:
    """The file's tokens, taken one at a time. ``next`` is empty at the end."""

    def __init__(self, text: str, kind: str) -> None:
        self.kind = kind
        self._rest = self._scan(text)
        self.next = next(self._rest)

    @staticmethod
    def _scan(text: str) -> Iterator[Field]:
        line, position = 1, 0
        for token in TOKEN.finditer(text):
            line += text.count("\n", position, token.start())
            position = token.start()
            yield Field(token[0], f"line {line}")
        while True:
            yield Field("", f"line {line}")

    def take(self, pattern: str, expected: str) -> Field:
        token = self.next
        if not re.fullmatch(pattern, token.text, re.DOTALL | re.IGNORECASE):
            found = str(token) if token else f"the file ends at {token.place}"
            raise InputError(f"{found}, where {self.kind} has {expected}.")
        self.next = next(self._rest)
        return token

    def skip(self, text: str) -> bool:
        return self.next.text == text and bool(self.take(".*", ""))

    def string(self) -> str:
        return re.sub(r'\\(["\\])', r"\1", self.take('".*"', "text in quotes").text[1:-1])

    def strings(self) -> list[str]:
        self.take("{", "'{' and a list of names")
        names = []
        while not self.skip("}"):
            names.append(self.string())
            if len(names) > MAX_ACTIONS:
                self.size(names=names)
        return names

    def payoff(self) -> float:
        return self.take('[^{}"]+', "a payoff for each player in every outcome").number()

    def rest(self, count: int) -> list[float]:
        """The payoffs that end the file."""
        payoffs = [self.payoff() for _ in range(count)]
        if self.next:
            raise InputError(f"{self.next}, an extra entry at the end of {self.kind}. Remove it.")
        return payoffs

    def size(self, least: int = 2, names: list[str] | None = None) -> int:
        """A player's number of actions: the next token, unless their names have been read."""
        place = self.next.place
        count = self.count("a number of actions") if names is None else len(names)
        if not least <= count <= MAX_ACTIONS:
            raise InputError(
                f"{place} of {self.kind} has {count} actions; the limits are 2 and {MAX_ACTIONS}."
            )
        return count

    def count(self, expected: str) -> int:
        return int(self.take("[0-9]{1,9}", expected).text)


def game_from_nfg(text: str, cooperative: Cooperative | None, name: str) -> Game:
    tokens = Tokens(text, "a Gambit .nfg file")
    for pattern in ("NFG", "1", "[RD]"):
        tokens.take(pattern, "'NFG 1 R' at its start")
    tokens.string()
    place, players = tokens.next.place, tokens.strings()
    if len(players) != 2:
        raise InputError(f"{place} lists {len(players)} players, and a game must have two.")
    tokens.take("{", "'{' and the strategies")
    rows, columns = _strategies(tokens), _strategies(tokens)
    tokens.take("}", "'}' after two players' strategies")
    if tokens.next.text.startswith('"'):
        tokens.string()
    size = len(rows) * len(columns)
    pairs = _by_outcome(tokens, size) if tokens.skip("{") else tokens.rest(2 * size)
    row, column = np.reshape(pairs, (len(columns), len(rows), 2)).T
    return with_cooperation(row, column, (rows, columns), cooperative, name)


def _strategies(tokens: Tokens) -> list[str]:
    """Gambit allows empty and repeated names, which get their position to tell them apart."""
    names = tokens.strings() if tokens.next.text == "{" else None
    count = tokens.size(names=names)
    uses = Counter(names)
    return [
        str(i) if not name else name if uses[name] == 1 else f"{name} ({i})"
        for i, name in enumerate(names or [""] * count, 1)
    ]


def _by_outcome(tokens: Tokens, size: int) -> list[float]:
    outcomes = [(0.0, 0.0)]
    while not tokens.skip("}"):
        token = tokens.take("{", "'{' and an outcome")
        if len(outcomes) > MAX_OUTCOMES:
            raise InputError(f"{token.place} lists more than {MAX_OUTCOMES:,} outcomes, the limit.")
        tokens.string()
        outcomes.append((tokens.payoff(), tokens.payoff()))
        tokens.take("}", "'}' after an outcome's two payoffs")
    pairs: list[float] = []
    for _ in range(size):
        token = tokens.next
        index = tokens.count(f"an outcome's number for each of the {size} pairs of actions")
        if index >= len(outcomes):
            raise InputError(f"{token}, but only {len(outcomes) - 1} outcomes are listed.")
        pairs.extend(outcomes[index])
    return pairs + tokens.rest(0)
