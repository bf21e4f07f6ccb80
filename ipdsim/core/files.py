"""The one way in which a user's file is opened. Nothing in a file is ever evaluated."""

import gzip
import json
import os
import re
import tomllib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ipdsim.core.errors import InputError

PathLike = str | os.PathLike[str]
MEGABYTE = 10**6
MAX_BYTES = 10 * MEGABYTE


def locate(path: PathLike, folder: PathLike | None = None) -> Path:
    """The path with ``~`` expanded, looked up from ``folder`` if it is relative."""
    return Path(folder or "", os.path.expanduser(path))


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Begin every InputError in the block with the name of the file or other place, once."""
    try:
        yield
    except InputError as error:
        prefix = f"{os.fspath(path)}: "
        raise InputError(prefix + str(error).removeprefix(prefix)) from None


def suffix(path: PathLike) -> str:
    """The suffix that tells the format, in lower case: ``.csv`` for ``Links.CSV.gz``."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def too_large(limit: int, what: str = "the file") -> InputError:
    return InputError(f"{what} is larger than the limit of {limit / MEGABYTE:g} MB.")


def read_bytes(path: PathLike, limit: int = MAX_BYTES) -> bytes:
    """The file's content, unpacked if its name ends in .gz. Reading stops at ``limit`` bytes."""
    packed = os.fspath(path).lower().endswith(".gz")
    with naming(path):
        try:
            if locate(path).stat().st_size > limit:
                raise too_large(limit)
            with gzip.open(locate(path)) if packed else locate(path).open("rb") as file:
                content = file.read(limit + 1)
        except InputError:
            raise
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"not a whole gzip file ({error}). Pack it again.") from None
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"the file cannot be read ({cause}). Check the path.") from None
        if len(content) > limit:
            raise too_large(limit, "unpacked, the file" if packed else "the file")
        if not content:
            raise InputError("the file is empty.")
    return content


def read_text(path: PathLike, limit: int = MAX_BYTES) -> str:
    """The file's text, with every line ending as a newline."""
    try:
        text = read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{os.fspath(path)}: line {line} is not UTF-8 text. Save the file as UTF-8."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_data(path: PathLike, limit: int = MAX_BYTES) -> Any:
    """The content of a .json file, or else of a TOML file. A key given twice is refused."""
    text = read_text(path, limit)
    kind = "JSON" if suffix(path) == ".json" else "TOML"
    with naming(path):
        try:
            if kind == "JSON":
                return json.loads(text, object_pairs_hook=_distinct_keys)
            return tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid {kind}: {error}.{_quoted_line(text, error)}") from None


def _quoted_line(text: str, error: Exception) -> str:
    """The line that a parser names, spelt so that invisible characters show."""
    number = re.search(r"line (\d+),? column", str(error))
    if not number:
        return ""
    line = "".join(text.split("\n")[int(number[1]) - 1 : int(number[1])])
    return f" That line begins {line[:60]!a}."


def _distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key!r} is given twice")
        table[key] = value
    return table
