"""The generators of ``ipdsim.core.streams`` for many seeds at once.

NumPy takes as long to seed one PCG64 as the engine takes for 7,000 rounds. These are the same steps
on plain arrays: ``SeedSequence`` hashes a seed into a state and an increment of 128 bits each, a
step is state * MULTIPLIER + increment, and a word is the state's two halves, xored and rotated.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ipdsim.core.streams import SPARE, WORDS
from ipdsim.kernels.arithmetic import Word
from ipdsim.kernels.compiler import inlined, kernel

Unsigned = NDArray[np.uint64]
Wide = tuple[Word, Word]  # the high half, then the low

MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
HIGH, LOW = map(Word, divmod(MULTIPLIER, 2**64))
POOL = 4  # digits of 32 bits. Only the greatest seed, 2^128, has one more
DIGIT = Word(2**32 - 1)
# SeedSequence's constants: the first key and its factor, into the pool and out of it, and a mix.
KEY_IN, FACTOR_IN, KEY_OUT, FACTOR_OUT = map(Word, (0x43B0D7E5, 0x931E8875, 0x8B51F9DD, 0x58F38DED))
MIX_OLD, MIX_NEW = Word(0xCA01F9DD), Word(0x4973F715)


def generator_states(seeds: Sequence[int], count: int, first: int = 0) -> NDArray[np.int64]:
    """[seed, replicate - first, word]: ``generator_state(stream_words(seed, count, first))``."""
    written = b"".join([int(seed).to_bytes(4 * (POOL + 1), "little") for seed in seeds])
    digits = np.frombuffer(written, "<u4").reshape(len(seeds), -1).astype(Word)
    states = np.empty((len(seeds), count, WORDS), Word)
    _seed(digits, _jump(1 + WORDS * first), states)  # seeding ends with one step
    return states.view(np.int64)


@lru_cache(maxsize=4)
def _jump(steps: int) -> Unsigned:
    """The halves of what multiplies the state over so many steps, then the increment's."""
    power = pow(MULTIPLIER, steps, (MULTIPLIER - 1) << 128)
    factors = power % 2**128, (power - 1) // (MULTIPLIER - 1)
    return np.array([half for factor in factors for half in divmod(factor, 2**64)], np.uint64)


@intrinsic  # type: ignore[untyped-decorator]
def _multiply_add(typing_context: Any, first: Any, second: Any, third: Any) -> Any:
    """first * second + third, modulo 2^128."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide, word = ir.IntType(128), ir.IntType(64)

        def joined(halves: Any) -> Any:
            high, low = (builder.zext(builder.extract_value(halves, i), wide) for i in (0, 1))
            return builder.or_(builder.shl(high, wide(64)), low)

        a, b, c = map(joined, arguments)
        total = builder.add(builder.mul(a, b), c)
        halves = [builder.trunc(half, word) for half in (builder.lshr(total, wide(64)), total)]
        return context.make_tuple(builder, signature.return_type, halves)

    pair = types.UniTuple(types.uint64, 2)
    return pair(pair, pair, pair), emit


@inlined
def _folded(number: Word) -> Word:
    return Word((number & DIGIT) ^ (number & DIGIT) >> Word(16))


@kernel
def _seed(digits: Unsigned, jump: Unsigned, states: Unsigned) -> None:
    """Each seed's ``digits`` become its pool. Only the low 32 bits of a key or a product count."""
    zero, one = Word(0), Word(1)
    for seed in range(len(digits)):
        pool, key = digits[seed], KEY_IN
        for place in range(POOL):
            pool[place], key = _folded((pool[place] ^ key) * key * FACTOR_IN), key * FACTOR_IN
        for source in range(POOL + 1 if pool[POOL] else POOL):
            for place in range(POOL):
                if place != source:
                    new, key = _folded((pool[source] ^ key) * key * FACTOR_IN), key * FACTOR_IN
                    pool[place] = _folded(MIX_OLD * pool[place] - MIX_NEW * new)
        drawn, key = states[seed, 0], KEY_OUT
        for place in range(2 * WORDS):
            new, key = _folded((pool[place % POOL] ^ key) * key * FACTOR_OUT), key * FACTOR_OUT
            drawn[place // 2] = drawn[place // 2] | new << Word(32) if place % 2 else new
        high, low = drawn[2], drawn[3]
        increment = high << one | low >> Word(63), low << one | one
        state: Wide = _multiply_add((drawn[0], drawn[1]), (zero, one), increment)
        gain: Wide = _multiply_add(increment, (jump[2], jump[3]), (zero, zero))
        state = _multiply_add(state, (jump[0], jump[1]), gain)
        for replicate in range(states.shape[1]):
            for place in range(WORDS):
                high, low = state = _multiply_add(state, (HIGH, LOW), increment)
                word, turn = high ^ low, high >> Word(58)
                states[seed, replicate, place] = word >> turn | word << (Word(64) - turn & Word(63))
            states[seed, replicate, SPARE] = 1
