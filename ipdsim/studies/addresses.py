"""The dotted paths by which a study names what it varies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import combinations, product
from typing import Any

from ipdsim.core.errors import InputError
from ipdsim.games import Game
from ipdsim.games.game import SEATS
from ipdsim.specifications.run import SEAT_NOISE
from ipdsim.studies.methods import Methods, options_of
from ipdsim.studies.moves import BOTH, OFFSET, Address
from ipdsim.verbs import all_methods
from ipdsim.verbs.method import Cell

Book = dict[str, Address]
Wholes = Mapping[Address, Sequence[Any]]


def whole_parts(cell: Cell, methods: Methods) -> Book:
    """The paths whose values are players, games or networks."""
    book = {name: Address("players", seats=seats) for name, seats in _seats(cell, methods).items()}
    book["game"] = Address("game")
    if cell.network is not None:
        book["network"] = Address("network")
    return book


def choices(cell: Cell, part: str, seat: int, wholes: Wholes) -> list[Any]:
    """What the part in that seat can be, given the axes that replace whole parts."""
    for address, values in wholes.items():
        if address.part == part and seat in address.seats:
            return list(values)
    return [cell.players[seat] if part == "players" else getattr(cell, part)]


def find(path: str, cell: Cell, methods: Methods, wholes: Wholes) -> tuple[str, Address]:
    """A path's proper spelling and its address. Letter case only tells two paths apart."""
    paths = list(_paths(cell, methods, wholes))
    for spelling in (str, folded):
        found = {address: known for known, address in paths if spelling(known) == spelling(path)}
        if len(found) > 1:
            longer = [known for known, address in paths if address in found and "." in known]
            raise InputError(f"axis {path!r} is ambiguous. Write {' or '.join(longer)}.")
        for address, known in found.items():
            return known, address
    prefix, _, name = path.rpartition(".")
    if prefix in _seats(cell, methods) and any(known == f"players.{name}" for known, _ in paths):
        player = choices(cell, "players", _seats(cell, methods)[prefix][0], wholes)[0]
        raise InputError(
            f"axis {path}: {player} has no {name}. Write {name} alone for those that do."
        )
    if folded(path) in options_of(all_methods()):
        raise methods.unused(folded(path), f"axis {path}")
    raise _unknown(path, [known for known, _ in paths])


def check_apart(book: Book) -> None:
    """Refuse two axes that would set one thing, as the table would then misstate one of them."""
    for (path, first), (other, second) in combinations(book.items(), 2):
        if first.places and second.places:
            clash = bool({*first.places} & {*second.places})
        else:
            shared = first.part == "share" or {*first.seats} & {*second.seats}
            clash = first[:2] == second[:2] and bool(shared)
        if clash:
            raise InputError(f"axes {path} and {other} move the same thing. Keep one of them.")
        if (first.places or second.places) and Address("game") in (first, second):
            raise InputError(
                f"axes {path} and {other} do not go together: an entry belongs to one game. "
                "Move R, S, T or P instead, or write a study for each game."
            )
        if (first.places and second.part == "game") or (second.places and first.part == "game"):
            raise InputError(
                f"axes {path} and {other} could set the same payoff. Write both as entries, "
                "such as payoff.D.C, or neither."
            )


def folded(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def _seats(cell: Cell, methods: Methods) -> dict[str, tuple[int, ...]]:
    if methods.seated:
        return {"players": BOTH, "row": (0,), "column": (1,)}
    kinds = tuple(range(len(cell.players)))
    return {"players": kinds} | {f"players.{kind + 1}": (kind,) for kind in kinds}


def _paths(cell: Cell, methods: Methods, wholes: Wholes) -> Iterator[tuple[str, Address]]:
    def parameters(part: str, seats: Iterable[int] = (0,)) -> dict[str, Any]:
        options = (option for seat in seats for option in choices(cell, part, seat, wholes))
        return {name: None for option in options for name in option.parameters}

    yield from whole_parts(cell, methods).items()
    for method in methods.chosen:
        for name in (option.name for option in method.options if option.name != "shares"):
            yield from (
                (path, Address("setting", name)) for path in (name, f"{method.name}.{name}")
            )
    for prefix, seats in _seats(cell, methods).items():
        for name in parameters("players", seats):
            yield f"{prefix}.{name}", Address("players", name, seats)
            if prefix == "players":
                yield name, Address("players", name, seats)
    for name in parameters("game"):
        yield from ((path, Address("game", name)) for path in (name, f"game.{name}"))
    yield from ((path, Address("payoff", OFFSET)) for path in (OFFSET, f"game.{OFFSET}"))
    yield from _shared_entries(cell.game)
    if methods.seated:
        for seat, prefix in enumerate(SEATS):
            if SEAT_NOISE in methods.options.values():
                yield f"{prefix}.noise", Address("setting", "noise", (seat,))
            for name in parameters("game"):
                yield f"{prefix}.game.{name}", Address("game", name, (seat,))
                if name not in parameters("players", (seat,)):
                    yield f"{prefix}.{name}", Address("game", name, (seat,))
            yield f"{prefix}.{OFFSET}", Address("payoff", OFFSET, (seat,))
            for (i, first), (j, second) in product(*map(enumerate, cell.game.actions)):
                yield f"{prefix}.payoff.{first}.{second}", Address("payoff", places=((seat, i, j),))
    if cell.network is not None:
        for name in parameters("network"):
            yield from ((path, Address("network", name)) for path in (name, f"network.{name}"))
    if "shares" in methods.options:
        for kind in range(len(cell.players)):
            yield f"players.{kind + 1}.share", Address("share", "share", (kind,))
        yield "share", Address("share", "share", (len(cell.players) - 1,))


def _shared_entries(game: Game) -> Iterator[tuple[str, Address]]:
    """``payoff.own.other`` is what either player gets for ``own`` against ``other``."""
    if game.actions[0] == game.actions[1]:
        for (i, own), (j, other) in product(enumerate(game.actions[0]), repeat=2):
            yield f"payoff.{own}.{other}", Address("payoff", places=((0, i, j), (1, j, i)))


def _unknown(path: str, known: Sequence[str]) -> InputError:
    """Like ``errors.unknown``, but a large game has too many paths to list."""
    spellings = {folded(name): name for name in known}
    nearest = get_close_matches(folded(path), spellings, n=1)
    suggestion = f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    short = dict.fromkeys(name for name in known if "." not in name)
    examples = [name for name in known if "." in name and name.rpartition(".")[2] in short][-1:]
    examples += [name for name in known if "payoff." in name][:1]
    return InputError(
        f"unknown axis {path!r}.{suggestion} Choose from: {', '.join(short)}; "
        f"or a dotted path such as {' or '.join(examples)}."
    )
