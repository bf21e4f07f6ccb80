"""A sweep's folder, in format 1.

``study.json`` claims the folder for one study and seed. ``journal.jsonl`` grows by a line of rows
at a time, and goes once the tables are written. Every other file appears whole or not at all, so
the folder is in order wherever a run is killed.

The first release wrote no ``code`` in its manifests, and its rows have fewer columns and other
errors. Such a table is handed back as it is, and never added to.
"""

import json
import os
import platform
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ipdsim.core.errors import InputError
from ipdsim.core.files import PathLike, locate, naming, read_data
from ipdsim.core.streams import resolve_seed
from ipdsim.studies.code import fingerprints
from ipdsim.studies.lock import locked
from ipdsim.studies.table import write_csv

if TYPE_CHECKING:
    from ipdsim.studies.study import Study
    from ipdsim.studies.tasks import Rows

FORMAT = 1
MANIFEST, JOURNAL, EARLIER = "study.json", "journal.jsonl", "earlier"
PARQUET, CSV, PICTURE = "results.parquet", "results.csv", "results.png"
METADATA_KEY = b"ipdsim"
PACKAGES = "ipdsim", "numpy", "scipy", "numba", "mesa", "pyarrow"
MANIFEST_KEYS = "seed", "versions", "title", "plot", "axes", "study", "definition"
MAX_MANIFEST = 10**9  # bytes
IDENTITY = "definition", "seed", "code"
LABELS = "title", "plot"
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
        "code": fingerprints(study),
    }


class Folder:
    """A folder that this run alone may write, from ``claim`` until the end of its block."""

    def __init__(self, path: PathLike) -> None:
        self.path = locate(path)
        self._unconfirmed: Manifest | None = None

    @contextmanager
    def claim(self, study: "Study") -> Iterator[Manifest]:
        """The manifest of the study, with the seed of an earlier run if there was one."""
        with ExitStack() as stack:
            with self._writing():
                self.path.mkdir(parents=True, exist_ok=True)
                alone = stack.enter_context(locked(self.path))
            manifest = self._manifest(study)
            if alone:
                for name in (MANIFEST, PARQUET, CSV, PICTURE):
                    for draft in self.path.glob(f".{name}.*draft"):  # left by a kill
                        with self._writing():
                            draft.unlink()
            else:
                self._unconfirmed = manifest
            yield manifest

    def begin_again(self, study: "Study", seed: int) -> Manifest:
        """Move what the first release left into ``earlier``, and claim the folder afresh."""
        manifest, aside = new_manifest(study, seed), self.path / EARLIER
        with self._writing():
            aside.mkdir(exist_ok=True)
            found = [
                name for name in (JOURNAL, PARQUET, CSV, PICTURE) if (self.path / name).exists()
            ]
            for name in found:
                if os.path.lexists(aside / name):
                    raise InputError(f"{aside / name} would be overwritten. Move it elsewhere.")
            shutil.copyfile(self.path / MANIFEST, aside / MANIFEST)
            for name in found:
                (self.path / name).replace(aside / name)
        self._write_manifest(manifest)
        self._unconfirmed = self._unconfirmed and manifest
        return manifest

    def table(self, manifest: Manifest) -> pa.Table | None:
        """The table of a run that came to its end."""
        if not (self.path / PARQUET).exists():
            return None
        table, stored = read_table(self.path / PARQUET)
        if not _is_same(stored, manifest):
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
        # With no lock, two sweeps that start together may both have claimed the folder.
        if self._unconfirmed and not _is_same(self._stored(), self._unconfirmed):
            raise InputError(f"another sweep has taken {self.path}. {ELSEWHERE}")
        self._unconfirmed = None
        with self._writing(), (self.path / JOURNAL).open("ab") as file:
            file.write(b"\n" + json.dumps(list(rows.items())).encode())  # ends any torn line

    def finish(self, table: pa.Table, manifest: Manifest) -> None:
        """Write whichever files are missing or out of date."""
        added = (self.path / JOURNAL).exists() or not (self.path / PARQUET).exists()
        if added or not (self.path / CSV).exists():
            with self.replacing(CSV) as file:
                write_csv(table, file)
        metadata = {METADATA_KEY: json.dumps(manifest).encode()}
        if added or pq.read_schema(self.path / PARQUET).metadata != metadata:
            with self.replacing(PARQUET) as file:
                pq.write_table(table.replace_schema_metadata(metadata), file)
        if self._stored() != json.loads(metadata[METADATA_KEY]):
            self._write_manifest(manifest)
        (self.path / JOURNAL).unlink(missing_ok=True)

    @contextmanager
    def replacing(self, name: str) -> Iterator[BinaryIO]:
        """A file that takes this name once it is whole and on the disk."""
        draft = self.path / f".{name}.{uuid.uuid4().hex}.draft"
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
            self._write_manifest(manifest)
            return manifest
        stored = self._stored()
        ours, theirs = manifest["definition"], stored["definition"]
        changed = [key for key in ours | theirs if ours.get(key) != theirs.get(key)]
        changed += ["seed"] * (study.seed not in (None, stored["seed"]))
        if changed:
            raise InputError(
                f"{self.path} holds another study, which differs in {', '.join(changed)}. "
                + ELSEWHERE
            )
        self._check_code(manifest, stored)
        written = {key: value for key, value in stored["study"].items() if key not in LABELS}
        written |= {key: study.written[key] for key in LABELS if key in study.written}
        if written != stored["study"]:
            stored["study"] = written
        return stored | {key: manifest[key] for key in LABELS}

    def _check_code(self, manifest: Manifest, stored: Manifest) -> None:
        ours, theirs = manifest["code"], stored.get("code", {})
        names = ", ".join(name for name in ours | theirs if ours.get(name) != theirs.get(name))
        if not names:
            return
        begun, running = (
            ".".join(which["versions"]["python"].split(".")[:2]) for which in (stored, manifest)
        )
        if "code" not in stored:
            cause = f"from an ipdsim that kept no record of the code and parameters of {names}"
        elif begun != running:
            cause = f"from Python {begun}, and {running} cannot tell whether {names} is the same"
        else:
            cause = (
                f"of another study: the code or parameters of {names} have changed, or a value "
                "that the code refers to"
            )
        raise InputError(
            f"{self.path} holds rows {cause}. {ELSEWHERE} load_sweep still opens a finished one."
        )

    def _stored(self) -> Manifest:
        return _checked(read_data(self.path / MANIFEST, MAX_MANIFEST), self.path / MANIFEST)

    def _write_manifest(self, manifest: Manifest) -> None:
        with self.replacing(MANIFEST) as file:
            file.write(json.dumps(manifest, indent=1).encode())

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


def _is_same(one: Manifest, other: Manifest) -> bool:
    return all(one.get(key) == other.get(key) for key in IDENTITY)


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
