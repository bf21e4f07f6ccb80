"""Games from users' files and DataFrames.

Tables take three steps: ``grid`` turns a source into ``cells``; ``layout`` and ``lists`` find the
named tables among them; ``assembly`` makes one game of those. Whatever could be read in two ways is
refused, with its place.
"""

import re
from pathlib import Path
from typing import Any

from ipdsim.core import files
from ipdsim.core.errors import InputError
from ipdsim.core.files import PathLike
from ipdsim.core.tables import PARQUET, UNREAD, WORKBOOKS, read_sheets
from ipdsim.games.game import Cooperative, Game
from ipdsim.games.readers.assembly import game_from_grids
from ipdsim.games.readers.cells import Notation
from ipdsim.games.readers.data import game_from_data
from ipdsim.games.readers.grid import frame_grid, sheet_grid, text_grid
from ipdsim.games.readers.solvers import solver_game

MAX_BYTES = 5 * files.MEGABYTE  # 100x100 pairs at full precision take a tenth of this
COMMA_PARTED = re.compile(r"^[-\d.]+[;|][-\d.]+(?:,[-\d.]+[;|][-\d.]+)++$", re.MULTILINE)


def read_file(
    path: PathLike, cooperative: Cooperative | None, notation: Notation, **settings: str | None
) -> Game:
    """Read by the suffix. A file of no known suffix is another solver's text, or a table."""
    name, suffix = Path(path).name, files.suffix(path)
    with files.naming(path):
        if suffix in (".efg", ".gbt", ".agg", ".bagg", ".yaml", ".yml"):
            raise InputError(f"{suffix} files cannot be read. Save it as .csv, .toml or .nfg.")
        if suffix in (*WORKBOOKS, *PARQUET, *UNREAD) or settings["sheet"] is not None:
            grids = list(map(sheet_grid, read_sheets(path, MAX_BYTES, **settings)))
        elif suffix in (".toml", ".json"):
            return game_from_data(files.read_data(path, MAX_BYTES), cooperative, name)
        elif game := solver_game(text := files.read_text(path, MAX_BYTES), suffix):
            return game(cooperative, name)
        else:
            grids = [text_grid(text, settings["separator"])]
        try:
            return game_from_grids(grids, notation, cooperative, name)
        except InputError as error:
            if grids and grids[0].separator in (";", "|") and len(COMMA_PARTED.findall(text)) > 1:
                raise InputError(
                    f"{error} If commas part the cells, add separator=comma."
                ) from None
            raise


def read_frames(row: Any, column: Any, cooperative: Cooperative | None) -> Game:
    frames = {"": row} if column is None else {"row player": row, "column player": column}
    grids = [frame_grid(frame, name) for name, frame in frames.items()]
    return game_from_grids(grids, Notation(), cooperative, "", certain=True)
