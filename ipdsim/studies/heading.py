"""The title of a study that gives none: what stays fixed, then what varies."""

import re
from collections.abc import Sequence

from ipdsim.core.text import write_value
from ipdsim.games.game import SEATS
from ipdsim.specifications.match import write_noise
from ipdsim.studies.axes import Axis
from ipdsim.verbs.method import Cell


def heading(base: Cell, axes: Sequence[Axis], seated: bool) -> str:
    def fixed(held: object, part: str, seat: int = 0) -> str:
        addresses = (axis.address for axis in axes)
        moved = [at.name for at in addresses if at.part == part and seat in at.seats]
        if "" in moved:
            return f"each {part.removesuffix('s')}"
        text = str(held)
        for name in moved:
            text = re.sub(rf"\b{re.escape(name)}=[^,]*,?", "", text)
        return text.partition(":")[0] if moved and part == "network" else text.rstrip(":,")

    players = [fixed(player, "players", seat) for seat, player in enumerate(base.players)]
    if seated:
        alike = all(len(axis.address.seats) == 2 for axis in axes if axis.address.part == "players")
        who = f"{players[0]} against {'itself' if alike and len({*players}) == 1 else players[1]}"
    else:
        who = " and ".join(players) or "each action"
        who += "" if base.network is None else f" on {fixed(base.network, 'network')}"
    paths = [axis.path for axis in axes]
    chances = base.settings.get("noise", 0)
    moving = [axis.address.seats for axis in axes if axis.address[:2] == ("setting", "noise")]
    noise = f", noise {write_noise(chances)}" if chances and not moving else ""
    if chances and moving in ([(0,)], [(1,)]):
        seat = 1 - moving[0][0]
        kept = chances[seat] if isinstance(chances, tuple) else chances
        noise = f", {SEATS[seat]} noise {write_value(kept)}"
    varying = f", varying {', '.join(paths)}" if paths else ""
    return f"{who} in {fixed(base.game, 'game') or 'a symmetric game'}{noise}{varying}"
