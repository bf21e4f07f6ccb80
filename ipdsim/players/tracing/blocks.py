"""A function's bytecode, cut into blocks that are entered at the top and left at the bottom."""

import dis
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from types import CodeType

from ipdsim.players.tracing.values import UntraceableError

_JUMPS = {*dis.hasjrel, *dis.hasjabs}
_EXITS = "RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"


@dataclass
class Block:
    """Its label is its offset in the code. If it begins a loop, ``last`` is the loop's last."""

    steps: list[dis.Instruction]
    following: int
    last: int = 0


def line_of(step: dis.Instruction) -> int | None:
    return step.positions and step.positions.lineno


@lru_cache(maxsize=1024)
def blocks_of(code: CodeType) -> dict[int, Block]:
    steps = list(dis.get_instructions(code))
    for place, step in enumerate(steps):
        if step.opname == "PUSH_EXC_INFO":
            error = UntraceableError("has a try or a with statement")
            line = next(filter(None, map(line_of, steps[place:])), code.co_firstlineno)
            error.place = code.co_filename, line
            raise error
    labels = {0, *(step.argval for step in steps if step.opcode in _JUMPS)}
    labels |= {b.offset for a, b in pairwise(steps) if a.opcode in _JUMPS or a.opname in _EXITS}
    cuts = [place for place, step in enumerate(steps) if step.offset in labels]
    blocks = {
        steps[first].offset: Block(steps[first:stop], steps[stop % len(steps)].offset)
        for first, stop in pairwise([*cuts, len(steps)])
    }
    for label, block in blocks.items():
        if (jump := block.steps[-1]).opcode in _JUMPS and jump.argval <= label:
            blocks[jump.argval].last = label
    for label, block in reversed(blocks.items()):
        inner = (one.last for start, one in blocks.items() if label <= start <= block.last)
        block.last = max(inner, default=0) if block.last else 0
    return blocks
