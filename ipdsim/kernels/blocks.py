"""The compiled loop around the match kernel: it fills a block, plays preludes, and reads marks.

A lane is one run of one match, and takes a slot of a block. The kernel plays all slots up to the
next round at which something is due in any, and that is then attended to.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ipdsim.kernels.addresses import play_at
from ipdsim.kernels.arithmetic import Word
from ipdsim.kernels.compiler import exact, inlined, kernel, opaque
from ipdsim.kernels.lanes import ACTION, COUNTS, FAULT, IMPOSED, NOISE, VECTOR, Reals, Words
from ipdsim.specifications.jobs import FREE

NEVER = 2**63 - 1  # what is due in a slot whose lane has ended
# Looking whether probes have met costs about two rounds. It is done after this many, and ever more
# seldom, so that it comes at most an eighth late.
LOOK, LATENESS = 16, 8
BLOCK, LAST_BLOCK, ROUND = range(3)  # the places of a clock


class Place(NamedTuple):
    """One seat's rows of ``reals``, the steps through its store, and whether it can fail."""

    weights: int
    cooperative: int
    rows: int
    lane_step: int
    row_step: int
    fallible: bool


class Schedule(NamedTuple):
    """All that is to be played. Block b has the lanes ``order[bounds[b] : bounds[b + 1]]``.

    A lane has a match, a run and a generator. A run's prelude ends in round ``releases[run]`` of
    its block, after ``preludes[run]`` rounds with ``actions[run, turn, seat]`` and ``noises[run]``.

    If probes may ``meet``, each follows its control, which has no prelude, in one block. If play is
    ``strict``, it stops at the first fault.
    """

    order: Words
    bounds: Words
    matches: Words
    runs: Words
    sources: Words
    generators: Words  # [source, word]
    reals: Reals  # [match, row]
    stores: tuple[Reals, Reals]
    marks: Words
    releases: Words
    preludes: Words
    actions: Words
    noises: Reals
    places: tuple[Place, Place]
    meet: bool
    strict: bool


class Readings(NamedTuple):
    """What has been read at the marks, and the matches in which a lane has had a fault."""

    counts: Words  # [mark, sequence, lane]
    cooperation: Reals  # [mark, seat, lane], with no marks for probes
    failed: NDArray[np.bool_]


class Block(NamedTuple):
    """One thread's memory. A slot has a lane, a round that is ``due``, and a count of its marks."""

    words: Words
    reals: Reals
    stores: tuple[Reals, Reals]
    lanes: Words
    due: Words
    marked: Words
    clock: Words


@kernel
def play_on(address: int, plan: Schedule, read: Readings, block: Block, rounds: int) -> float:
    """Play this many more rounds of the clock's blocks, and return those of all running lanes."""
    words, reals, stores, lanes, due, _, clock = block
    width, played = len(due), 0.0
    while rounds and clock[BLOCK] < clock[LAST_BLOCK]:
        first, now, release = plan.bounds[clock[BLOCK]], clock[ROUND], 0
        count = plan.bounds[clock[BLOCK] + 1] - first
        slots = min(count + -count % VECTOR, width)
        for slot in range(slots):
            if now == 0:  # spare slots begin as copies, and are then left alone
                lanes[slot], due[slot] = plan.order[first + (slot if slot < count else 0)], 0
            release = max(release, plan.releases[plan.runs[lanes[opaque(slot)]]])
        while True:
            met = plan.meet and now > release and _have_met(plan.preludes, plan.runs, block, count)
            _attend(plan, read, block, slots, now, met)
            stop, running, used = NEVER, 0, 0
            for slot in range(slots):
                if slot >= count:
                    due[slot] = NEVER
                elif due[opaque(slot)] != NEVER:
                    stop, running, used = min(stop, due[slot]), running + 1, slot + 1
            if not (running and rounds):
                break
            step = min(rounds, stop - now)
            if plan.meet and now >= release:
                step = min(step, LOOK + (now - release) // LATENESS)
            arrays = words, reals, stores[0], stores[1]
            play_at(address, (*arrays, used + -used % VECTOR, now, now + step, now < release))
            played, rounds, now = played + running * step, rounds - step, now + step
            for seat in range(2):
                for slot in range(count if plan.places[seat].fallible else 0):
                    if due[slot] != NEVER:  # a lane past its own end may have any fault
                        match, row = plan.matches[lanes[slot]], plan.places[seat].rows + FAULT
                        if _differ(reals[_at(row, slot, width)], 0.0):
                            read.failed[match] = True
                            if plan.strict:
                                return played
                        if read.failed[match] and not plan.strict:
                            due[slot] = NEVER
        clock[BLOCK], clock[ROUND] = clock[BLOCK] + (not running), now if running else 0
    return played


@exact
def _attend(plan: Schedule, read: Readings, block: Block, slots: int, now: int, met: bool) -> None:
    """Do what is due in each slot, and set the round of what is next."""
    words, reals, stores, lanes, due, marked, _ = block
    width = len(lanes)
    for slot in range(slots):
        stops = met and marked[slot] < plan.marks.shape[1] - 1  # as ``Preludes`` allows
        if due[slot] == NEVER or not (stops or due[slot] == now):
            continue
        lane = lanes[slot]
        match, run = plan.matches[lane], plan.runs[lane]
        release = plan.releases[run]
        turn = now - (release - plan.preludes[run])
        if begins := now == 0 or turn == 0:  # a lane that has to wait begins twice
            for row in range(plan.reals.shape[1]):
                reals[_at(row, slot, width)] = plan.reals[match, row]
            for seat in range(2):
                store, start, place = stores[seat], plan.stores[seat], plan.places[seat]
                for row in range(start.shape[1]):
                    store[_at(row, slot * place.lane_step, place.row_step)] = start[match, row]
            for row in range(ACTION, IMPOSED):
                words[_at(row, slot, width)] = 0
        if begins or now == release:  # from the first random number, and with nothing counted
            source, marked[slot] = plan.sources[lane], 0
            for row in range(ACTION):
                words[_at(row, slot, width)] = plan.generators[source, row]
            for sequence in range(read.counts.shape[1]):
                words[_at(COUNTS + sequence, slot, width)] = 0
        imposing = turn >= 0 and now < release
        for seat in range(2 if now <= release else 0):
            row = plan.places[seat].weights + NOISE
            reals[_at(row, slot, width)] = plan.noises[run] if imposing else plan.reals[match, row]
            action = plan.actions[run, turn, seat] if imposing else FREE
            words[_at(IMPOSED + seat, slot, width)] = action
        if now < release:
            turning = turn + 1 < plan.actions.shape[1]
            due[slot] = now - turn if turn < 0 else now + 1 if turning else release
            continue
        due[slot] = NEVER
        for mark in range(marked[slot], plan.marks.shape[1]):
            if release + plan.marks[run, mark] > now and not stops:
                due[slot], marked[slot] = release + plan.marks[run, mark], mark
                break
            for sequence in range(read.counts.shape[1]):
                read.counts[mark, sequence, lane] = words[_at(COUNTS + sequence, slot, width)]
            for seat in range(2 if len(read.cooperation) else 0):
                place, total = plan.places[seat], 0.0
                for row in range(place.weights, place.rows):
                    total += reals[_at(row, slot, width)]
                chosen = reals[_at(place.cooperative, slot, width)]
                read.cooperation[mark, seat, lane] = chosen / total


@exact
def _have_met(preludes: Words, runs: Words, block: Block, slots: int) -> bool:
    """Whether each running probe is in the very state of the lane before it, so of its control."""
    words, reals, _, lanes, due, _, _ = block
    width = len(lanes)
    for slot in range(slots):
        if due[slot] != NEVER and preludes[runs[lanes[slot]]]:
            for row in range(len(reals) // width):
                if reals[_at(row, slot, width)] != reals[_at(row, slot - 1, width)]:
                    return False
            for row in range(ACTION, IMPOSED):
                if words[_at(row, slot, width)] != words[_at(row, slot - 1, width)]:
                    return False
    return True


@inlined
def _at(row: int, slot: int, width: int) -> Word:
    """An index that needs no wrap-around test, in a loop that is not worth vectorising."""
    index: Word = opaque(Word(row * width + slot))
    return index


@exact
def _differ(first: float, second: float) -> bool:
    """True for NaN, which a kernel's own comparisons take to be absent."""
    return first != second
