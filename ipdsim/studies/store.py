"""A sweep's folder, in format 1.

``study.json`` claims the folder for one study and seed. ``journal.jsonl`` grows by a line of rows
at a time, and goes once the tables are written. Every other file appears whole or not at all, so
the folder is in order wherever a run is killed.
"""

import json
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import filelock
import pyarrow as pa
import pyarrow.parquet as pq

from ipdsim.errors import InputError
from ipdsim.files import PathLike, locate, naming, read_data
from ipdsim.streams import resolve_seed
from ipdsim.studies.table import write_csv

if TYPE_CHECKING:
    from ipdsim.studies.study import Study
    from ipdsim.studies.tasks import Rows

FORMAT = 1
MANIFEST, JOURNAL, LOCK = "study.json", "journal.jsonl", ".lock"
PARQUET, CSV, PICTURE = "results.parquet", "results.csv", "results.png"
METADATA_KEY = b"ipdsim"
PACKAGES = "ipdsim", "numpy", "scipy", "numba", "mesa", "pyarrow"
MANIFEST_KEYS = "seed", "versions", "title", "plot", "axes", "study", "definition"
MAX_MANIFEST = 10**9  # bytes
LOCK_SECONDS = 5  # the workers of a killed run hold the lock for a moment longer
ELSEWHERE = "Choose another folder."

Manifest = dict[str, Any]


@cache
def version_of(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"


def new_manifest(study: "Study", seed: int | None) -> Manifest:
    versions = {package: version_of(package) for package in PACKAGES}
    return {
        "format": FORMAT,
        "seed": resolve_seed(seed),
        "versions": versions | {"python": platform.python_version()},
        "title": study.title,
        "plot": study.plot,
        "axes": [axis.path for axis in study.axes],
        "study": study.written,
        "definition": study.definition(),
    }


class Folder:
    """A folder that this run alone may write, from ``claim`` until the end of its block."""

    def __init__(self, path: PathLike) -> None:
        self.path = locate(path)

    @contextmanager
    def claim(self, study: "Study") -> Iterator[Manifest]:
        """The manifest of the study, with the seed of an earlier run if there was one."""
        lock = filelock.FileLock(self.path / LOCK)
        with self._writing():
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(timeout=LOCK_SECONDS)
            except filelock.Timeout:
                raise InputError(
                    f"another sweep is writing to {self.path}. Wait for it to end, or stop it."
                ) from None
        try:
            yield self._manifest(study)
        finally:
            lock.release()

    def table(self, manifest: Manifest) -> pa.Table | None:
        """The table of a run that came to its end."""
        if not (self.path / PARQUET).exists():
            return None
        table, stored = read_table(self.path / PARQUET)
        if any(stored[key] != manifest[key] for key in ("definition", "seed")):
            raise InputError(f"{self.path / PARQUET} belongs to another study. {ELSEWHERE}")
        return table

    def journal(self) -> Iterator["Rows"]:
        with self._writing(), suppress(FileNotFoundError), (self.path / JOURNAL).open("rb") as file:
            for line in file:
                try:
                    rows = dict(json.loads(line))
                except (ValueError, TypeError):  # torn by a kill, so its rows are done again
                    continue
                yield rows

    def record(self, rows: "Rows") -> None:
        with self._writing(), (self.path / JOURNAL).open("ab") as file:
            file.write(b"\n" + json.dumps(list(rows.items())).encode())  # ends any torn line

    def finish(self, table: pa.Table, manifest: Manifest) -> None:
        """Write the tables, unless they are there and nothing has been added."""
        if (self.path / JOURNAL).exists() or not (self.path / CSV).exists():
            with self.replacing(CSV) as file:
                write_csv(table, file)
            labelled = table.replace_schema_metadata({METADATA_KEY: json.dumps(manifest)})
            with self.replacing(PARQUET) as file:
                pq.write_table(labelled, file)
            (self.path / JOURNAL).unlink(missing_ok=True)

    @contextmanager
    def replacing(self, name: str) -> Iterator[BinaryIO]:
        """A file that takes this name once it is whole and on the disk."""
        draft = self.path / f".{name}.draft"
        with self._writing():
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path / name)

    def _manifest(self, study: "Study") -> Manifest:
        manifest = new_manifest(study, study.seed)
        if not (self.path / MANIFEST).exists():
            for name in (JOURNAL, PARQUET, CSV, PICTURE):
                if os.path.lexists(self.path / name):
                    raise InputError(
                        f"{self.path} holds a {name} of unknown origin, which a sweep would "
                        f"overwrite. {ELSEWHERE}"
                    )
            with self.replacing(MANIFEST) as file:
                file.write(json.dumps(manifest, indent=1).encode())
            return manifest
        stored = _checked(read_data(self.path / MANIFEST, MAX_MANIFEST), self.path / MANIFEST)
        ours, theirs = manifest["definition"], stored["definition"]
        changed = [key for key in ours | theirs if ours.get(key) != theirs.get(key)]
        changed += ["seed"] * (study.seed not in (None, stored["seed"]))
        if changed:
            raise InputError(
                f"{self.path} holds another study, which differs in {', '.join(changed)}. "
                + ELSEWHERE
            )
        return stored | {"title": study.title, "plot": study.plot}

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"the folder {self.path} cannot be written ({error.strerror or error})."
            ) from None


def read_table(path: Path) -> tuple[pa.Table, Manifest]:
    """A stored table and the manifest inside it."""
    try:
        with pq.ParquetFile(path) as file:
            table = file.read(use_threads=False)
        manifest = json.loads((table.schema.metadata or {}).get(METADATA_KEY, "null"))
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(f"{path} is not a readable Parquet file ({error}).") from None
    return table.replace_schema_metadata(), _checked(manifest, path)


def _checked(manifest: Any, path: Path) -> Manifest:
    with naming(path):
        number = manifest.get("format") if isinstance(manifest, dict) else None
        if isinstance(number, int) and number > FORMAT:
            raise InputError(
                f"it has format {number}, and this ipdsim reads up to {FORMAT}. Upgrade ipdsim."
            )
        if number != FORMAT or not manifest.keys() >= {*MANIFEST_KEYS}:
            raise InputError(f"it was not written by a sweep. {ELSEWHERE}")
    return dict(manifest)
