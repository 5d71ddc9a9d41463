"""The files of a finished run."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from junco.lab.applying import NewMessages, write_csv
from junco.lab.folder import CSV, JSON, REPORT, RESULTS
from junco.lab.protocol import Run
from junco.lab.report import write_report
from junco.output import whole_file

PREDICTIONS, APPLIED = "predictions.csv", "applied.csv"
OUTPUTS = (*RESULTS, PREDICTIONS, APPLIED)


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    bounds = {
        f"{name}_{side}": bound
        for name, interval in row["intervals"].items()
        for side, bound in zip(("low", "high"), interval or (None, None), strict=True)
    }
    return {name: value for name, value in row.items() if not isinstance(value, dict | list)} | bounds


def _predictions(run: Run) -> pa.RecordBatch:
    rows = np.concatenate(run.tests[: run.pooled])
    order = np.argsort(rows)
    folds = np.repeat(np.arange(1, run.pooled + 1), [len(test) for test in run.tests[: run.pooled]])[order]
    tested = run.messages[rows[order]]
    scores = {name: pa.array(run.scores(name)[rows[order]], from_pandas=True) for name in run.outcomes}
    labels = np.where(tested.spam, "spam", "ham")
    return pa.record_batch({"message": rows[order] + 1, "fold": folds, "label": labels, "text": tested.texts, **scores})


def write_results(
    folder: Path, run: Run, results: dict[str, Any], new: NewMessages | None, new_scores: dict[str, list[float]]
) -> None:
    with whole_file(folder / JSON) as scratch:
        scratch.write_text(json.dumps(results, indent=1, allow_nan=False))
    rows = [_flat(row) | {"error": None} for row in results["leaderboard"]]
    rows += [{"method": name, "error": cause} for name, cause in results["failed"].items()]
    write_csv(folder / CSV, pa.RecordBatch.from_struct_array(pa.array(rows or [{"method": None}])))
    write_csv(folder / PREDICTIONS, _predictions(run))
    if new and new_scores:
        new.write(folder / APPLIED, new_scores)
    write_report(folder / REPORT, run, results)
