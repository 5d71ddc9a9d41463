"""The one resumable, parallel runner. A job that fails takes no other with it."""

import time
import warnings
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from junco.errors import JuncoError
from junco.methods import saved
from junco.methods.progress import Watcher, stage, watching
from junco.methods.sharing import sharing

_MOST_WORKERS = 8  # each may hold a gigabyte, and a share of a GPU
_WORKER_START_SECONDS = 3
_MOST_FAILURES_NOTED = 10

Failures = dict[Path, str]
"""The cause for each failed job, by its path."""
Finished = tuple[list[Path], Failures]


@dataclass(frozen=True, kw_only=True)
class Job:
    name: str
    path: Path
    """Keeps the result. Named by everything that it depends on, so that a changed run never picks up a stale one."""
    title: str = ""
    family: Hashable = None
    """Jobs of one family run in turn in one process, and share work."""
    heavy: bool = False
    """It runs for minutes, and is better off alone, with every core and its own progress bar."""
    small: bool = False
    """It needs little memory, and may be over before a worker has started."""

    def warm_up(self) -> None:
        """Load libraries in a worker, so that this is not timed."""

    def compute(self) -> Any:
        """The result, as plain data."""
        raise NotImplementedError

    def result(self) -> Any:
        """None if the job has not finished, or if its file is damaged."""
        return saved.load(self.path)


AnyJob = TypeVar("AnyJob", bound=Job)
Task = Sequence[Job]


@dataclass(frozen=True)
class Display:
    """Where a run says what it is doing."""

    note: Callable[[str], None] = lambda text: None
    overall: Watcher = lambda title, done, total: None
    step: Watcher | None = None


SILENT = Display()


@contextmanager
def _surviving(failures: Failures, jobs: Sequence[Job]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:300]
        cause = cause if isinstance(error, JuncoError) else f"{type(error).__name__}: {cause}"
        failures.update({job.path: cause for job in jobs})


def _grouped(jobs: Iterable[AnyJob], key: Callable[[AnyJob], Hashable]) -> list[list[AnyJob]]:
    groups: dict[Hashable, list[AnyJob]] = {}
    for job in jobs:
        groups.setdefault(key(job), []).append(job)
    return list(groups.values())


def _run_together(task: Task, in_worker: bool = False) -> Finished:
    failures: Failures = {}
    with sharing(), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a grid's extreme settings are expected to
        for job in task:
            with _surviving(failures, [job]), stage(job.title):
                if in_worker:
                    job.warm_up()
                saved.save(job.path, job.compute())
    return [job.path for job in task], failures


def _while_quick(tasks: deque[Task]) -> Iterator[Finished]:
    """Take small tasks and run them here, until what is left looks worth starting workers for."""
    threads, count, began = ThreadpoolController(), 0, time.process_time()
    while tasks and all(job.small for job in tasks[0]):
        started, count = time.process_time(), count + 1
        with threads.limit(limits=1):  # as in a worker, so that no result depends on where it ran
            finished = _run_together(tasks.popleft())
        last, spent = time.process_time() - started, time.process_time() - began
        yield finished
        if spent > _WORKER_START_SECONDS and len(tasks) * max(last, spent / count) > 2 * _WORKER_START_SECONDS:
            return


def _in_workers(tasks: Iterable[Task], workers: int) -> Iterator[Finished]:
    with parallel_config("loky", inner_max_num_threads=1):
        parallel = Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        yield from parallel(delayed(_run_together)(task, True) for task in tasks)


def _pooled(tasks: Sequence[Task], workers: int) -> Iterator[Finished]:
    """If a worker dies, as when it runs out of memory, what is left runs one job at a time to find the culprit."""
    left = {job.path: job for task in tasks for job in task}
    try:
        for paths, failures in _in_workers(tasks, workers):
            for path in paths:
                del left[path]
            yield paths, failures
    except BrokenExecutor:
        for path, job in left.items():
            try:
                yield from [([path], {})] if job.result() else _in_workers([[job]], workers)
            except BrokenExecutor:
                yield [path], {path: "its process died, perhaps for lack of memory"}


def _run(jobs: Sequence[Job], workers: int | None) -> Iterator[Finished]:
    tasks = _grouped(jobs, lambda job: job.family or job.path)
    light: deque[Task] = deque(task for task in tasks if not task[0].heavy)
    if workers is None:
        yield from _while_quick(light)
        workers = min(cpu_count(), _MOST_WORKERS)
    workers = min(workers, len(light))
    yield from _pooled(light, workers) if workers > 1 else map(_run_together, light)
    yield from (_run_together(task) for task in tasks if task[0].heavy)


def run_jobs(
    jobs: Sequence[AnyJob],
    unit: str,
    workers: int | None,
    display: Display,
    prepare: Callable[[AnyJob], None] = lambda job: None,
) -> Failures:
    """Run the jobs that have no result yet, after calling `prepare` on one of each name. `unit` names them, as "fits".

    Without a number of `workers`, they are started only if the work is long enough.
    """
    pending = [job for job in jobs if job.result() is None]
    if done := len(jobs) - len(pending):
        display.note(f"{done:,} of {len(jobs):,} {unit} are kept from an earlier run")
    if damaged := sum(job.path.exists() for job in pending):
        display.note(f"{damaged:,} of the kept {unit} were damaged or edited, and run again")
    for folder in {job.path.parent for job in pending}:
        folder.mkdir(parents=True, exist_ok=True)
    failures: Failures = {}
    names, noted = {job.path: job.name for job in jobs}, set[str]()

    def record(finished: list[Path], failed: Failures) -> None:
        nonlocal done
        for path, cause in failed.items():
            if names[path] not in noted and len(noted) < _MOST_FAILURES_NOTED:
                display.note(f"{names[path]} failed: {cause}")
                noted.add(names[path])
        failures.update(failed)
        done += len(finished)
        display.overall(unit.capitalize(), done, len(jobs))

    with watching(display.step):
        record([], {})
        unready: Failures = {}
        with sharing():
            for namesakes in _grouped(pending, lambda job: job.name):
                with _surviving(unready, namesakes):
                    prepare(namesakes[0])
        record([*unready], unready)
        for finished in _run([job for job in pending if job.path not in unready], workers):
            record(*finished)
    return failures
