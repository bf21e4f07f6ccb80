"""The one match kernel, composed from the two seats' families."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import cast

from ipdsim.kernels.arithmetic import as_uniform, next_word
from ipdsim.kernels.compiler import inlined, inlined_for_any_number, kernel, spliced
from ipdsim.kernels.lanes import (
    ACTION,
    COUNTS,
    FEW,
    IMPOSED,
    NOISE,
    SEQUENCE,
    VECTOR,
    Family,
    Lead,
    Reals,
    Seat,
    Sitting,
    Words,
    actions_of,
    assume_lane,
    skip,
)
from ipdsim.kernels.screen import new_screen, overrule, settled_actions, settles
from ipdsim.players import Player

Kernel = Callable[[Words, Reals, Reals, Reals, int, int, int, bool], None]

# The counts of a few outcomes grow as the digits of one word, in a row that order 1 leaves unused.
PACKED, PACKED_BITS = SEQUENCE, 63

_module = cache(import_module)


def family_of(player: Player, sitting: Sitting) -> Family:
    """Each family of players has the module of its name here."""
    found: Family = _module(f"ipdsim.kernels.{player.family}").family(player, sitting)
    return found


@inlined_for_any_number  # a lane with a fault plays on until it is noticed
def carry_out(reals: Reals, seat: Seat, lane: int, draw: float) -> int:
    """The first action whose cumulative probability, with noise, exceeds the draw."""
    weights = seat.weights * seat.width + lane
    noise = reals[weights + NOISE * seat.width]
    floor = noise * (1 / (seat.actions - 1))  # what every action gets from the noise
    total = reals[weights]
    for index in range(1, seat.actions):
        total += reals[weights + index * seat.width]
    action, cumulative = 0, 0.0
    for index in range(seat.actions - 1):
        cumulative += reals[weights + index * seat.width]
        draw -= floor
        action += draw * total >= (1.0 - noise - floor) * cumulative
    return action


@inlined
def note(words: Words, row: Seat, lane: int, row_action: int, column_action: int) -> None:
    words[ACTION * row.width + lane] = row_action
    words[(ACTION + 1) * row.width + lane] = column_action


@spliced
def draw_actions(words: Words, reals: Reals, row: Seat, column: Seat, lane: int) -> tuple[int, int]:
    """Both seats' actions, from their weights and the lane's generator. They are noted too."""
    row_draw = as_uniform(next_word(words, lane, row.width))
    column_draw = as_uniform(next_word(words, lane, row.width))
    row_action = carry_out(reals, row, lane, row_draw)
    column_action = carry_out(reals, column, lane, column_draw)
    note(words, row, lane, row_action, column_action)
    return row_action, column_action


@inlined
def impose(words: Words, reals: Reals, seat: Seat, lane: int) -> None:
    """Put all of the weight on the imposed action, if there is one. The lane has no noise then."""
    imposed = words[(IMPOSED + seat.number) * seat.width + lane]
    if imposed >= 0:
        for action in range(seat.actions):
            reals[(seat.weights + action) * seat.width + lane] = 1.0 if action == imposed else 0.0


@inlined
def tally(words: Words, seat: Seat, lane: int, order: int) -> None:
    """Count the sequence of ``order`` outcomes that ends with the latest."""
    width, outcomes = seat.width, seat.actions * seat.other_actions
    own, other = actions_of(words, seat, lane)
    outcome = own * seat.other_actions + other
    if order > 1:
        outcome += words[SEQUENCE * width + lane] * outcomes % outcomes**order
        words[SEQUENCE * width + lane] = outcome
    words[(COUNTS + outcome) * width + lane] += 1


@inlined
def pack(words: Words, seat: Seat, lane: int, own: int, other: int) -> None:
    """Count one of a few outcomes."""
    digit = PACKED_BITS // (seat.actions * seat.other_actions)
    one, far = 1 << digit * other, digit * seat.other_actions
    if seat.actions == 2:  # a choice takes fewer instructions than a shift that varies
        words[PACKED * seat.width + lane] += one << far if own else one
    else:
        words[PACKED * seat.width + lane] += one << far * own


@inlined
def unpack(words: Words, seat: Seat, lanes: int) -> None:
    """Move the packed counts to their own rows."""
    width, outcomes = seat.width, seat.actions * seat.other_actions
    digit = PACKED_BITS // outcomes
    for lane in range(lanes):
        assume_lane(lane)
        packed, words[PACKED * width + lane] = words[PACKED * width + lane], 0
        for outcome in range(outcomes):
            words[(COUNTS + outcome) * width + lane] += packed >> digit * outcome & (1 << digit) - 1


@cache
def match_kernel(families: tuple[Family, Family], row: Seat, column: Seat, order: int) -> Kernel:
    """A function that plays rounds ``first`` to ``last`` of a block, and can be called again.

    It plays whole vectors, so the spare lanes of the last one must hold some player's rows too.
    """
    row_choose, row_update, row_update_store = families[0].steps
    column_choose, column_update, column_update_store = families[1].steps
    width, outcomes = row.width, row.actions * column.actions
    packs = order == 1 and outcomes <= FEW
    span = 2 ** max(PACKED_BITS // outcomes - 1, 0)  # rounds that cannot overflow a digit
    row_lead, column_lead = (cast(Lead, family.lead) for family in families)
    screens = width > 1 and all(family.lead for family in families)
    # Unless one of these reads a screened round's actions, they need not be stored.
    notes = not packs or row_update_store is not skip or column_update_store is not skip

    def play(
        words: Words,
        reals: Reals,
        row_store: Reals,
        column_store: Reals,
        lanes: int,
        first: int,
        last: int,
        imposing: bool,
    ) -> None:
        # Whole vectors within known bounds, so that no loop needs a version for single lanes.
        lanes = 1 if width == 1 else max(min(lanes + VECTOR - 1, width) & -VECTOR, VECTOR)
        if screens:
            screen = new_screen(reals, row, column, lanes)
        for played in range(first, last):
            sure = False
            if screens and not imposing and played < last - 1:  # callers read the last weights
                sure = settles(screen, words, reals, row, column, row_lead, column_lead, lanes)
            if not sure:
                # Short loops let the processor overlap more lanes than one long one does.
                for lane in range(lanes):
                    assume_lane(lane)
                    row_choose(reals, row, lane)
                    column_choose(reals, column, lane)
                if imposing:  # a loop of its own, which costs the replicates nothing
                    for lane in range(lanes):
                        assume_lane(lane)
                        impose(words, reals, row, lane)
                        impose(words, reals, column, lane)
                if screens:
                    for lane in range(lanes):
                        assume_lane(lane)
                        row_action, column_action = draw_actions(words, reals, row, column, lane)
                        overrule(screen, lane, row_action, column_action)
            for lane in range(lanes):
                assume_lane(lane)
                if screens:
                    row_action, column_action = settled_actions(screen, lane)
                    if notes:
                        note(words, row, lane, row_action, column_action)
                else:
                    row_action, column_action = draw_actions(words, reals, row, column, lane)
                row_update(reals, row, lane, row_action, column_action)
                column_update(reals, column, lane, column_action, row_action)
                if packs:
                    pack(words, row, lane, row_action, column_action)
            if not packs:  # this goes lane by lane, and would keep the loop above from vectorising
                for lane in range(lanes):
                    tally(words, row, lane, order)
            row_update_store(words, reals, row_store, row, lanes, played)
            column_update_store(words, reals, column_store, column, lanes, played)
            if packs and (played % span == 0 or played == last - 1):
                unpack(words, row, lanes)

    return kernel(play, ([family.name for family in families], row, column, order), unaliased=True)
