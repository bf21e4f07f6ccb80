"""``sweep``: run what is left of a study, wherever its workers are."""

import multiprocessing
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import pyarrow as pa

from ipdsim.core.cores import available_cores
from ipdsim.core.errors import InputError
from ipdsim.core.files import PathLike
from ipdsim.core.options import WORKERS
from ipdsim.core.progress import progress_bar
from ipdsim.studies.columns import FAILED
from ipdsim.studies.result import Sweep
from ipdsim.studies.store import EARLIER, PICTURE, Folder, Manifest, new_manifest, version_of
from ipdsim.studies.study import Study
from ipdsim.studies.table import Filling
from ipdsim.studies.tasks import Rows, Task, Work, plan_tasks
from ipdsim.studies.workers import Processes, ThisProcess, Workers

MOST_TASKS = 64  # in one batch
ATTEMPTS = 3  # at a row whose worker dies
LOG_SECONDS = 10


def sweep(
    study: Study | PathLike,
    out: PathLike | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Sweep:
    """Apply every method to every cell of a study. The table is the same on any workers.

    Parameters
    ----------
    study : Study or path
        The study, or its file.
    out : path, optional
        A folder for the tables and the picture. A run that was stopped goes on from it. Without
        one, nothing is written.
    workers : int, optional
        Local processes. The default, and the most, is one a core.
    scheduler : str, optional
        The address of a Dask cluster to run on instead.
    progress : bool, default True
        Whether a terminal shows the progress of long work.

    Examples
    --------
    >>> from ipdsim import Study, sweep
    >>> study = Study(["pavlov"], methods="exact", axes={"noise": [0.01, 0.1]})
    >>> sweep(study, workers=1).to_frame()[["noise", "CC"]].round(3)
       noise     CC
    0   0.01  0.961
    1   0.10  0.666
    """
    if not isinstance(study, Study):
        study = Study.from_file(study)
    if workers is not None and scheduler is not None:
        raise InputError("workers are local, and a scheduler has its own. Give one of them.")
    cores = available_cores() if workers is None else min(WORKERS(workers), available_cores())
    filling = Filling(study)

    def complete(seed: int, keep: Callable[[Rows], None]) -> None:
        pending = filling.pending()
        tasks = plan_tasks(study, pending)
        if not tasks:
            return
        with (
            closing(_hire(study, seed, len(tasks), cores, scheduler)) as hired,
            _progress(study.rows, int(pending.sum()), progress) as advance,
        ):
            for rows in distribute(tasks, hired):
                keep(rows)
                filling.add(rows)
                advance(len(rows))

    if out is None:
        manifest = new_manifest(study, study.seed)
        complete(manifest["seed"], lambda rows: None)
        return Sweep.of(filling.to_arrow(), manifest)
    folder = Folder(out)
    with folder.claim(study) as manifest:
        table = folder.table(manifest)
        if table is None or FAILED in table["status"].to_pylist():
            manifest = _resume(study, filling, folder, manifest, table)
            complete(manifest["seed"], folder.record)
            table = filling.to_arrow()
        elif study.plot not in table.column_names:
            raise InputError(
                f"the table in {folder.path} is from an ipdsim without the column {study.plot}. "
                "Plot another, or choose another folder."
            )
        folder.finish(table, manifest)
        result = Sweep.of(table, manifest, folder.path)
        _draw(result, folder)
    return result


def distribute(tasks: list[Task], workers: Workers) -> Iterator[Rows]:
    """The rows of all tasks, as they come in. What dies with a worker is tried again."""
    queue, out = deque(tasks), 0
    deaths: Counter[int] = Counter()
    while queue or out:
        size = workers.size()
        while queue and out < size:
            # Batches shrink towards the end, so that all workers finish together. A task that
            # was there at a death goes alone, so that the cause can be found.
            batch = [queue.popleft()]
            while (
                len(batch) < min(len(queue) // (2 * size), MOST_TASKS)
                and batch[0][0] not in deaths
                and queue[0][0] not in deaths
            ):
                batch.append(queue.popleft())
            workers.send(batch)
            out += 1
        for sent, rows in workers.reports():
            out -= 1
            if rows is not None:
                queue.extendleft(task for task in reversed(sent) if task[0] not in rows)
                yield rows
            elif len(sent) > 1:
                deaths.update({task[0]: 0 for task in sent})
                queue.extend(sent)
            elif len(task := sent[0]) > 1:
                halves = task[: len(task) // 2], task[len(task) // 2 :]
                deaths.update({half[0]: 0 for half in halves})
                queue.extend(halves)
            else:
                deaths[task[0]] += 1
                if deaths[task[0]] < ATTEMPTS:
                    queue.append(task)
                else:
                    reason = f"its worker died {ATTEMPTS} times, perhaps for lack of memory."
                    yield {task[0]: {"status": FAILED, "reason": reason}}


def _hire(study: Study, seed: int, tasks: int, cores: int, scheduler: str | None) -> Workers:
    if scheduler is not None:
        from ipdsim.studies.cluster import Cluster

        return Cluster(Work(study, seed), scheduler)
    # A worker of the user's own pool may not start processes, so it has threads instead.
    count = 1 if multiprocessing.current_process().daemon else min(cores, tasks)
    work = Work(study, seed, threads=cores // count)
    return ThisProcess(work) if count == 1 else Processes(work, count)


def _resume(
    study: Study, filling: Filling, folder: Folder, manifest: Manifest, table: pa.Table | None
) -> Manifest:
    """Take in the rows that are done, and return the manifest under which to go on."""
    if "code" not in manifest:
        manifest = folder.begin_again(study, manifest["seed"])
        print(
            "An earlier ipdsim began this sweep, so all rows are computed again from the same "
            f"seed. Its files are kept in {folder.path / EARLIER}.",
            file=sys.stderr,
        )
        return manifest
    if table is not None:
        filling.restore(table)
    for rows in folder.journal():
        filling.add(rows)
    begun, installed = manifest["versions"]["ipdsim"], version_of("ipdsim")
    if begun != installed and filling.pending().any():
        raise InputError(
            f"the sweep in {folder.path} was begun with ipdsim {begun}, and this is {installed}. "
            "Finish it with that version, or choose another folder."
        )
    return manifest


def _draw(result: Sweep, folder: Folder) -> None:
    from ipdsim.studies.picture import write_picture

    with folder.replacing(PICTURE) as file:
        write_picture(result, file)


@contextmanager
def _progress(total: int, left: int, shown: bool) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal. A log, as on a cluster, gets a line now and then."""
    done, said = total - left, time.monotonic()
    if shown:
        kept = f", of which {done:,} are already done" if done else ""
        print(f"Sweeping {total:,} rows{kept}.", file=sys.stderr)
    with progress_bar("Sweeping", left, shown=shown) as advance_bar:

        def advance(count: int) -> None:
            nonlocal done, said
            done += count
            advance_bar(count)
            if shown and not sys.stderr.isatty() and time.monotonic() - said > LOG_SECONDS:
                said = time.monotonic()
                print(f"{done:,} of {total:,} rows done.", file=sys.stderr)

        yield advance
