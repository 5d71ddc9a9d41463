"""The folder of a run: its results at the top, and its finished work below."""

from collections.abc import Iterable
from pathlib import Path

from junco.errors import JuncoError
from junco.output import check_destination

RESULTS = CSV, JSON, REPORT = "results.csv", "results.json", "report.html"


def work_folder(folder: Path, outputs: Iterable[str] = RESULTS) -> Path:
    """Refuses a folder that cannot take these files, and creates nothing."""
    work = folder / "work"
    if not (nearest := next(each for each in (work, *work.parents) if each.exists())).is_dir():
        raise JuncoError(f"cannot write into {folder}: {nearest} is not a folder")
    for name in outputs if folder.exists() else ():
        check_destination(folder / name)
    return work
