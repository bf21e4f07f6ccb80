"""The table of a record, with a row for each replicate, round and seat."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ipdsim.core.errors import InputError
from ipdsim.games.game import SEATS
from ipdsim.specifications.match import Match
from ipdsim.specifications.states import state_names
from ipdsim.specifications.tape import Piece

if TYPE_CHECKING:
    import pandas as pd

LABELS = pa.dictionary(pa.int32(), pa.string())
STATE = "state_name"


class _Labels:
    """The names that the two seats have for their numbers, as one dictionary."""

    def __init__(self, names: Sequence[Iterable[str]]) -> None:
        codes = dict[str, int]()
        self.codes = [
            np.array([codes.setdefault(name, len(codes)) for name in own], np.int32)
            for own in names
        ]
        self.dictionary = pa.array(list(codes), pa.string())

    def code(self, seat: int, numbers: NDArray[np.generic]) -> NDArray[np.int32]:
        return self.codes[seat].take(numbers.astype(np.intp, copy=False))

    def column(self, codes: Sequence[NDArray[np.int32] | None]) -> pa.Array:
        return pa.DictionaryArray.from_arrays(_by_seat(codes), self.dictionary, safe=False)


class RecordTable:
    """Turns an engine's pieces into batches. A cell is empty where a seat has no such column."""

    def __init__(self, match: Match) -> None:
        self.game = game = match.game
        self.names = [state_names(player, game, seat) for seat, player in enumerate(match.seated)]
        self.seats, self.actions = _Labels([[seat] for seat in SEATS]), _Labels(game.actions)
        self.states = _Labels([names.states for names in self.names])
        self.chances = [[f"chance_{name}" for name in names] for names in game.actions]
        self.numbers = [[f"state_{name}" for name in names.numbers] for names in self.names]
        types = dict.fromkeys(("replicate", "round"), pa.int64())
        types |= dict.fromkeys(("seat", "action", "other"), LABELS)
        types |= dict.fromkeys(("payoff", *self.chances[0], *self.chances[1]), pa.float64())
        types |= {STATE: LABELS} if len(self.states.dictionary) else {}
        if STATE in (numbers := (*self.numbers[0], *self.numbers[1])):
            raise InputError(f"an agent cannot record 'name', as {STATE} is taken. Rename it.")
        types |= dict.fromkeys(numbers, pa.float64())
        row, column = (
            {*self.chances[seat], *self.numbers[seat], *([STATE] if names.states else [])}
            for seat, names in enumerate(self.names)
        )
        self.schema = pa.schema(
            pa.field(name, kind, nullable=name in row ^ column) for name, kind in types.items()
        )
        # Columns with few distinct values, which a file stores once each.
        self.repetitive = [name for name, kind in types.items() if kind == LABELS] + ["payoff"]
        self.repetitive += [] if match.learns else self.chances[0] + self.chances[1]

    def batch(self, piece: Piece) -> pa.RecordBatch:
        parts = np.split(piece.cells, [1 + self.game.shape[0] + self.names[0].size])
        actions = [part[0].astype(np.intp) for part in parts]
        outcomes = actions[0] * self.game.shape[1] + actions[1]
        played = [self.actions.code(seat, actions[seat]) for seat in (0, 1)]
        numbers, states = [], []
        for seat, (part, names) in enumerate(zip(parts, self.names, strict=True)):
            weights, state = np.split(part[1:], [self.game.shape[seat]])
            own = {"payoff": self.game.payoffs[seat].take(outcomes)}
            own |= zip(self.chances[seat], weights / weights.sum(axis=0), strict=True)
            own |= zip(self.numbers[seat], state[bool(names.states) :], strict=True)
            numbers.append(own)
            states.append(self.states.code(seat, state[0]) if names.states else None)
        columns = {
            "replicate": _by_seat([piece.replicates] * 2),
            "round": _by_seat([piece.rounds] * 2),
            "seat": self.seats.column([code.repeat(len(outcomes)) for code in self.seats.codes]),
            "action": self.actions.column(played),
            "other": self.actions.column(played[::-1]),
        }
        if len(self.states.dictionary):
            columns[STATE] = self.states.column(states)
        for name in numbers[0] | numbers[1]:
            columns[name] = _by_seat([own.get(name) for own in numbers])
        return pa.RecordBatch.from_pydict(columns, self.schema)


class Frame:
    """Fills a DataFrame of known length, so that no number is held twice."""

    def __init__(self, schema: pa.Schema, rows: int) -> None:
        self.names, self.filled = schema.names, 0
        self.labels: dict[str, list[pa.Array]] = {f.name: [] for f in schema if f.type == LABELS}
        self.numbers = {
            field.name: np.empty(rows, field.type.to_pandas_dtype())
            for field in schema
            if field.type != LABELS
        }

    def write(self, batch: pa.RecordBatch) -> None:
        rows = slice(self.filled, self.filled + len(batch))
        for name, numbers in self.numbers.items():
            numbers[rows] = batch[name].to_numpy(zero_copy_only=False)
        for name, chunks in self.labels.items():
            chunks.append(batch[name].dictionary.cast(pa.large_string()).take(batch[name].indices))
        self.filled = rows.stop

    @cached_property
    def whole(self) -> "pd.DataFrame":
        import pandas as pd

        texts = {name: pa.chunked_array(c, pa.large_string()) for name, c in self.labels.items()}
        columns = self.numbers | dict(pa.table(texts).to_pandas().items())
        return pd.DataFrame({name: columns[name] for name in self.names}, copy=False)


def _by_seat(values: Sequence[NDArray[np.generic] | None]) -> pa.Array:
    """The row's values and the column's in turn. None stands for empty cells."""
    given = next(own for own in values if own is not None)
    buffer, valid = pa.allocate_buffer(2 * given.nbytes), None  # from a pool, so no fresh pages
    both = np.frombuffer(buffer, given.dtype).reshape(-1, 2)
    for seat, own in enumerate(values):
        both[:, seat] = 0 if own is None else own
        if own is None:  # Arrow's mask has a bit for each cell, the lowest first
            valid = pa.py_buffer(bytes([0b01010101 if seat else 0b10101010]) * (both.size // 8 + 1))
    kind = pa.from_numpy_dtype(both.dtype)
    return pa.Array.from_buffers(kind, both.size, [valid, buffer])
