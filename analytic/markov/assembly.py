"""Machine code for one round on a plane of states, written for LLVM and compiled in memory.

With V the plane, and A_x and B_x the banded moves of its two axes under outcome x, a round is

    linear:       V <- stay V + sum over x of weight_x A_x V B_x'
    logarithmic:  V <- kept * log sum over x of exp(row_x + column_x + A_x V B_x').

Both products are made of tiles, ``ROWS`` rows by one vector of lanes, that stay in registers. The
rows of A_x V that one row of tiles needs stay in the cache, and nothing is transposed. If V is
symmetric and stays so, only the tiles up to the diagonal are computed, and then mirrored.

Compiling takes hundredths of a second, so nothing is stored on disk.
"""

import ctypes
import math
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cache, partial, reduce
from itertools import combinations, product
from typing import Any

from llvmlite import binding, ir

OUTCOMES = 4
ROWS = 8  # independent sums enough to hide the latency of a multiply-add
LOST = -38.0  # three terms of e^this are lost in the rounding of their sum with 1
try:
    FEATURES = binding.get_host_cpu_features()
except RuntimeError:  # LLVM cannot list them on every platform, and then goes by the name alone
    FEATURES = binding.FeatureMap()
LANES = 8 if FEATURES.get("avx512f") else 4


class Band(IntEnum):
    """The fields of a table [block of targets, outcome, field]."""

    FIRST, LAST = 0, 1  # the range of its sources
    OFFSET = 2  # where its weights [source, target in the block] begin
    # For rows only: the range of the columns of A_x V that B_x reads, in all or up to the diagonal.
    FIRST_READ, LAST_READ, LAST_READ_MIRRORED = 3, 4, 5


Value = Any
_WHOLE, _REAL = ir.IntType(64), ir.DoubleType()
_VECTOR = ir.VectorType(_REAL, LANES)
_TABLES = "row_bands", "column_bands"
_ARRAYS = "row_weights", "column_weights", "now", "then", "halfway", "rows", "columns", "kept"
_COUNTS = "height", "width", "mirrored", "times"


@cache
def compiled(logarithmic: bool) -> Callable[..., None]:
    """A function of the addresses of ``_TABLES`` and ``_ARRAYS``, and of ``_COUNTS``.

    Rounds alternate between ``now`` and ``then``. A linear round finds its weights and then
    ``stay`` in ``rows``.
    """
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        cpu=binding.get_host_cpu_name(), features=FEATURES.flatten(), opt=2, jit=True
    )
    context = binding.create_context()
    module = binding.parse_assembly(str(_Rounds(logarithmic).module), context)
    engine = binding.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    types = [ctypes.c_void_p] * len(_TABLES + _ARRAYS) + [ctypes.c_int64] * len(_COUNTS)
    function: Any = ctypes.CFUNCTYPE(None, *types)(engine.get_function_address("rounds"))
    function.owners = engine, context  # of the code
    return function  # type: ignore[no-any-return]


class _Writer:
    """Loops, memory and vector arithmetic, on top of LLVM's instructions."""

    def __init__(self, function: Any) -> None:
        self.module, self.code = function.module, ir.IRBuilder(function.append_basic_block())
        self._fused = ir.Function(
            self.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{LANES}f64"
        )

    def loop(
        self,
        first: Value,
        last: Value,
        step: int,
        body: Callable[..., Sequence[Value] | None],
        carried: Sequence[Value] = (),
    ) -> list[Value]:
        """``for i in range(first, last, step): carried = body(i, *carried)``."""
        code, before = self.code, self.code.block
        test, inside, after = (code.append_basic_block() for _ in range(3))
        code.branch(test)
        code.position_at_end(test)
        initial = [_whole(first), *carried]
        index, *values = joined = [code.phi(value.type) for value in initial]
        code.cbranch(code.icmp_signed("<", index, _whole(last)), inside, after)
        code.position_at_end(inside)
        following = [*(body(index, *values) or ())]
        following.insert(0, code.add(index, _whole(step)))
        for phi, start, later in zip(joined, initial, following, strict=True):
            phi.add_incoming(start, before)
            phi.add_incoming(later, code.block)
        code.branch(test)
        code.position_at_end(after)
        return values

    def at(self, array: Value, index: Value, stride: Value = 1) -> Value:
        return self.code.gep(array, [self.code.mul(_whole(index), _whole(stride))])

    def load(self, place: Value) -> Value:
        return self.code.load(self.code.bitcast(place, _VECTOR.as_pointer()), align=8)

    def store(self, vector: Value, place: Value) -> None:
        self.code.store(vector, self.code.bitcast(place, _VECTOR.as_pointer()), align=8)

    def spread(self, place: Value) -> Value:
        """One number in every lane."""
        lane = self.code.insert_element(_VECTOR(None), self.code.load(place), _whole(0))
        return self.code.shuffle_vector(lane, lane, ir.VectorType(ir.IntType(32), LANES)(None))

    def transposed(self, rows: list[Value]) -> list[Value]:
        """Of a square. Each perfect shuffle moves one bit of the row's index into the lane's."""
        half, order = LANES // 2, ir.VectorType(ir.IntType(32), LANES)
        masks = [
            order([first + i // 2 + i % 2 * LANES for i in range(LANES)]) for first in (0, half)
        ]
        for _ in range(half.bit_length()):
            pairs = product(zip(rows[:half], rows[half:], strict=True), masks)
            rows = [self.code.shuffle_vector(*pair, mask) for pair, mask in pairs]
        return rows

    def if_above(self, x: Value, least: float, function: Callable[[Value], Value]) -> Value:
        """function(x), or at no cost 0 if no lane is above ``least``."""
        code, before, bits = self.code, self.code.block, ir.IntType(LANES)
        above = code.bitcast(code.fcmp_unordered(">", x, _vector(least)), bits)
        with code.if_then(code.icmp_unsigned("!=", above, bits(0))):
            value, inside = function(x), code.block
        joined = code.phi(_VECTOR)
        joined.add_incoming(_vector(0.0), before)
        joined.add_incoming(value, inside)
        return joined

    def fused(self, *terms: Value) -> Value:
        """a b + c."""
        return self.code.call(self._fused, list(map(_vector, terms)))

    def larger(self, one: Value, other: Value) -> Value:
        return self.code.select(self.code.fcmp_ordered(">", one, other), one, other)

    def series(self, x: Value, coefficients: Sequence[float]) -> Value:
        """Its even and odd terms are summed apart, as neither sum then waits for the other."""
        square = self.code.fmul(x, x)
        even, odd = (
            reduce(
                lambda total, term: self.fused(total, square, term), coefficients[first::2][::-1]
            )
            for first in (0, 1)
        )
        return self.fused(odd, x, even)

    def exp(self, x: Value) -> Value:
        """For x <= 0, as a term beside 1: so below -100 it does not matter."""
        code, wholes = self.code, ir.VectorType(_WHOLE, LANES)
        x = self.larger(x, _vector(-100.0))
        # Adding this rounds to a whole n, and leaves the exponent of 2^n in the lowest bits.
        shift = 1.5 * 2**52 + 1023
        shifted = self.fused(x, 1 / math.log(2), shift)
        rest = self.fused(code.fsub(shifted, _vector(shift)), -math.log(2), x)
        power = code.shl(code.bitcast(shifted, wholes), wholes([52] * LANES))
        taylor = self.series(rest, [1 / math.factorial(k) for k in range(13)])  # to 2e-16
        return code.fmul(taylor, code.bitcast(power, _VECTOR))

    def log(self, x: Value) -> Value:
        """For x from 1 to 4: ln c + 2 artanh((x - c) / (x + c)), with c the nearest power of 2."""
        code, centre, whole = self.code, _vector(1.0), _vector(0.0)
        for power in 2.0, 4.0:
            above = code.fcmp_ordered(">", x, _vector(power / math.sqrt(2)))
            centre = code.select(above, _vector(power), centre)
            whole = code.select(above, _vector(math.log(power)), whole)
        ratio = code.fdiv(code.fsub(x, centre), code.fadd(x, centre))
        odd = self.series(code.fmul(ratio, ratio), [2 / k for k in range(1, 21, 2)])  # to 1e-17
        return self.fused(ratio, odd, whole)


class _Rounds(_Writer):
    def __init__(self, logarithmic: bool) -> None:
        types = [_WHOLE.as_pointer()] * len(_TABLES) + [_REAL.as_pointer()] * len(_ARRAYS)
        signature = ir.FunctionType(ir.VoidType(), types + [_WHOLE] * len(_COUNTS))
        function = ir.Function(ir.Module(), signature, "rounds")
        super().__init__(function)
        self.given = dict(zip(_TABLES + _ARRAYS + _COUNTS, function.args, strict=True))
        self.logarithmic, self.width = logarithmic, self.given["width"]
        self.mirrored = self.code.icmp_signed("!=", self.given["mirrored"], _whole(0))
        self.terms = self.code.alloca(_REAL, OUTCOMES * ROWS * LANES)  # of one tile
        self.terms.align = 64
        self.loop(0, self.given["times"], 1, self._round, [self.given["now"], self.given["then"]])
        self.code.ret_void()

    def _round(self, time: Value, now: Value, then: Value) -> list[Value]:
        code, tile = self.code, self._logarithmic_tile if self.logarithmic else self._linear_tile

        def tiles(row: Value) -> None:
            self.loop(0, OUTCOMES, 1, lambda outcome: self._move_rows(now, row, outcome))
            last = code.select(self.mirrored, code.add(row, _whole(ROWS)), self.width)
            self.loop(0, last, LANES, lambda column: tile(now, then, row, column))

        def mirror(row: Value) -> None:
            def square(column: Value) -> None:
                below, above = self._cell(then, row, column), self._cell(then, column, row)
                vectors = [self.load(self._cell(below, r, 0)) for r in range(LANES)]
                for r, vector in enumerate(self.transposed(vectors)):
                    self.store(vector, self._cell(above, r, 0))

            self.loop(0, row, LANES, square)
            corner = self._cell(then, row, row)
            for r, c in combinations(range(LANES), 2):
                code.store(code.load(self._cell(corner, c, r)), self._cell(corner, r, c))

        self.loop(0, self.given["height"], ROWS, tiles)
        self.loop(0, code.select(self.mirrored, self.given["height"], _whole(0)), LANES, mirror)
        return [then, now]

    def _move_rows(self, now: Value, row: Value, outcome: Value) -> None:
        """These rows of A_x V, into ``halfway``."""
        code, band = self.code, self._band("row_bands", row, ROWS, outcome)
        weights, halfway = (
            self.at(self.given["row_weights"], band[Band.OFFSET]),
            self._halfway(outcome),
        )

        def tiles(count: int, column: Value) -> None:
            """So many side by side, which share each load of a weight."""
            shifts = range(0, count * LANES, LANES)

            def add(source: Value, weight: Value, *sums: Value) -> list[Value]:
                values = [self.load(self.at(self._cell(now, source, column), s)) for s in shifts]
                pairs = product([self.spread(self.at(weight, r)) for r in range(ROWS)], values)
                sums = tuple(self.fused(a, b, c) for (a, b), c in zip(pairs, sums, strict=True))
                return [self.at(weight, ROWS), *sums]

            zeros = _ZEROS * count
            _, *sums = self.loop(band[Band.FIRST], band[Band.LAST], 1, add, [weights, *zeros])
            if not self.logarithmic:
                factor = self.spread(self.at(self.given["rows"], outcome))
                sums = [code.fmul(total, factor) for total in sums]
            for (r, shift), total in zip(product(range(ROWS), shifts), sums, strict=True):
                self.store(total, self.at(self._cell(halfway, r, column), shift))

        first = band[Band.FIRST_READ]
        last = code.select(self.mirrored, band[Band.LAST_READ_MIRRORED], band[Band.LAST_READ])
        last = self._if_weighed(outcome, last)
        if LANES == 8:  # which come with 32 registers

            def pair(column: Value, done: Value) -> list[Value]:
                tiles(2, column)
                return [code.add(column, _whole(2 * LANES))]

            (first,) = self.loop(first, code.sub(last, _whole(LANES)), 2 * LANES, pair, [first])
        self.loop(first, last, LANES, partial(tiles, 1))

    def _move_columns(
        self, row: Value, column: Value, outcome: Value, sums: Sequence[Value]
    ) -> list[Value]:
        """The sums plus one tile of A_x V B_x'."""
        band = self._band("column_bands", column, LANES, outcome)
        starts = [self._cell(self._halfway(outcome), r, 0) for r in range(ROWS)]

        def add(source: Value, weight: Value, *sums: Value) -> list[Value]:
            weights, parts = self.load(weight), (self.spread(self.at(s, source)) for s in starts)
            sums = tuple(self.fused(a, weights, c) for a, c in zip(parts, sums, strict=True))
            return [self.at(weight, LANES), *sums]

        rows = self._band("row_bands", row, ROWS, outcome)
        moved = self.code.icmp_signed("<", rows[Band.FIRST], rows[Band.LAST])
        last = self._if_weighed(outcome, self.code.select(moved, band[Band.LAST], _whole(0)))
        weights = self.at(self.given["column_weights"], band[Band.OFFSET])
        return self.loop(band[Band.FIRST], last, 1, add, [weights, *sums])[1:]

    def _linear_tile(self, now: Value, then: Value, row: Value, column: Value) -> None:
        stay = self.spread(self.at(self.given["rows"], OUTCOMES))
        old, new = self._cell(now, row, column), self._cell(then, row, column)
        sums = [self.code.fmul(stay, self.load(self._cell(old, r, 0))) for r in range(ROWS)]
        sums = self.loop(0, OUTCOMES, 1, lambda x, *s: self._move_columns(row, column, x, s), sums)
        for r, total in enumerate(sums):
            self.store(total, self._cell(new, r, 0))

    def _logarithmic_tile(self, now: Value, then: Value, row: Value, column: Value) -> None:
        code, given = self.code, self.given

        def term(outcome: Value, r: Value) -> Value:
            return self.at(self.at(self.terms, outcome, ROWS * LANES), r, LANES)

        def land(outcome: Value) -> None:
            rows = self.at(self.at(given["rows"], outcome, given["height"]), row)
            columns = self.load(self._cell(given["columns"], outcome, column))
            for r, total in enumerate(self._move_columns(row, column, outcome, _ZEROS)):
                log_chance = code.fadd(self.spread(self.at(rows, r)), columns)
                self.store(code.fadd(total, log_chance), term(outcome, r))

        def add(r: Value) -> None:
            a, b, c, d = (self.load(term(outcome, r)) for outcome in range(OUTCOMES))
            # The largest term gives exp(0), so sorting it out saves one exponential in four.
            (a, b), (c, d) = self._sorted(a, b), self._sorted(c, d)
            top, c = self._sorted(a, c)
            lesser = [self.if_above(code.fsub(each, top), LOST, self.exp) for each in (b, c, d)]
            self.store(top, term(0, r))
            self.store(code.fadd(reduce(code.fadd, lesser), _vector(1.0)), term(1, r))

        def finish(r: Value) -> None:
            total = code.fadd(
                self.load(term(0, r)), self.if_above(self.load(term(1, r)), 1.0, self.log)
            )
            kept = self.load(self._cell(given["kept"], code.add(row, r), column))
            self.store(code.fmul(total, kept), self._cell(then, code.add(row, r), column))

        self.loop(0, OUTCOMES, 1, land)
        # In short loops the processor works on several rows at once.
        self.loop(0, ROWS, 1, add)
        self.loop(0, ROWS, 1, finish)

    def _if_weighed(self, outcome: Value, last: Value) -> Value:
        """The end of a loop, or 0 to skip it for an outcome without weight."""
        if self.logarithmic:
            return last
        weight = self.code.load(self.at(self.given["rows"], outcome))
        return self.code.select(self.code.fcmp_ordered("==", weight, _REAL(0)), _whole(0), last)

    def _sorted(self, one: Value, other: Value) -> tuple[Value, Value]:
        above = self.code.fcmp_ordered(">", one, other)
        return self.code.select(above, one, other), self.code.select(above, other, one)

    def _band(self, table: str, target: Value, block: int, outcome: Value) -> list[Value]:
        bands = self.at(
            self.given[table], self.code.udiv(target, _whole(block)), OUTCOMES * len(Band)
        )
        band = self.at(bands, outcome, len(Band))
        return [self.code.load(self.at(band, field)) for field in Band]

    def _halfway(self, outcome: Value) -> Value:
        return self._cell(self.given["halfway"], self.code.mul(outcome, _whole(ROWS)), 0)

    def _cell(self, plane: Value, row: Value, column: Value) -> Value:
        return self.at(self.at(plane, row, self.width), column)


def _whole(value: Value) -> Value:
    return _WHOLE(int(value)) if isinstance(value, int) else value


def _vector(value: Value) -> Value:
    return _VECTOR([value] * LANES) if isinstance(value, float) else value


_ZEROS = (_vector(0.0),) * ROWS
