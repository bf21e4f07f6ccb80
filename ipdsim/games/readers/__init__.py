"""Games from users' files and DataFrames.

Tables take three steps: ``sheets`` turns a source into a grid of ``cells``; ``layout`` and ``long``
find the labelled tables in it; ``tables`` makes one game of them. Whatever could be read in two
ways is refused, with its place.
"""

from pathlib import Path
from typing import Any

from ipdsim import files
from ipdsim.errors import InputError
from ipdsim.files import PathLike
from ipdsim.games.game import Cooperative, Game
from ipdsim.games.readers.cells import CELLS
from ipdsim.games.readers.data import game_from_data
from ipdsim.games.readers.nfg import game_from_nfg
from ipdsim.games.readers.sheets import frame_sheet, text_sheet, workbook_sheets
from ipdsim.games.readers.tables import game_from_sheets

MAX_BYTES = 5 * files.MEGABYTE  # 100x100 pairs at full precision take a tenth of this
WORKBOOKS = (".xlsx", ".xlsm")
OTHER_PROGRAMS = (".xls", ".xlsb", ".ods", ".numbers", ".npy", ".npz", ".pkl", ".pickle", ".mat")
OTHER_FORMATS = (".efg", ".gbt", ".yaml", ".yml", ".parquet", ".pdf", ".docx", ".zip", ".gz")


def read_file(
    path: PathLike, cooperative: Cooperative | None, sheet: str | None, cells: str | None
) -> Game:
    """Read by the suffix. A file of no known suffix is a table of text."""
    name, suffix = Path(path).name, Path(path).suffix.lower()
    with files.naming(path):
        if suffix in OTHER_PROGRAMS + OTHER_FORMATS:
            raise InputError(
                f"{suffix} files cannot be read. Save it as .csv, .xlsx, .toml, .json or .nfg."
            )
        if sheet is not None and suffix not in WORKBOOKS:
            raise InputError(f"sheet {sheet!r} was given, but only an .xlsx file has sheets.")
        if suffix in (".toml", ".json"):
            return game_from_data(files.read_data(path, MAX_BYTES), cooperative, name)
        if suffix == ".nfg":
            return game_from_nfg(files.read_text(path, MAX_BYTES), cooperative, name)
        if suffix in WORKBOOKS:
            sheets = workbook_sheets(files.read_bytes(path, MAX_BYTES), sheet)
        else:
            sheets = [text_sheet(files.read_text(path, MAX_BYTES))]
        return game_from_sheets(sheets, cooperative, cells and CELLS(cells), name)


def read_frames(row: Any, column: Any, cooperative: Cooperative | None) -> Game:
    frames = {"": row} if column is None else {"row player": row, "column player": column}
    sheets = [frame_sheet(frame, name) for name, frame in frames.items()]
    return game_from_sheets(sheets, cooperative, None, "", certain=True)
