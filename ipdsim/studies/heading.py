"""The title of a study that gives none: what stays fixed, then what varies."""

import re
from collections.abc import Sequence

from ipdsim.core.text import write_value
from ipdsim.studies.axes import Axis
from ipdsim.studies.cell import Cell


def heading(base: Cell, axes: Sequence[Axis]) -> str:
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
    if base.network is None:
        alike = all(len(axis.address.seats) == 2 for axis in axes if axis.address.part == "players")
        who = f"{players[0]} against {'itself' if alike and len({*players}) == 1 else players[1]}"
    else:
        who = f"{' and '.join(players)} on {fixed(base.network, 'network')}"
    paths = [axis.path for axis in axes]
    noise = f", noise {write_value(base.noise)}" if base.noise and "noise" not in paths else ""
    varying = f", varying {', '.join(paths)}" if paths else ""
    return f"{who} in {fixed(base.game, 'game') or 'a symmetric game'}{noise}{varying}"
