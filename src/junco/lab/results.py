"""A run's results as plain data."""

import platform
from dataclasses import asdict
from importlib.metadata import version
from itertools import combinations
from statistics import mean
from typing import Any

import numpy as np
from joblib import cpu_count

from junco.detector.lexical import Floats
from junco.evaluation.metrics import measure
from junco.lab.comparisons import LEVEL, accuracy, compare_pairs
from junco.lab.protocol import Finding, Protocol, Run
from junco.lab.reading import common_errors, disagreements, errors
from junco.methods.catalogue import METHODS


def _row(run: Run, name: str, scores: Floats, settings: dict[str, Any]) -> dict[str, Any]:
    outcomes, tested = run.outcomes[name][: run.pooled], ~np.isnan(scores)
    figures: dict[str, Any] = {"messages": 0, "intervals": {}}
    if tested.any():
        figures = measure(run.messages.spam[tested], scores[tested], {}, settings["seed"])
        figures = {key: value for key, value in figures.items() if key != "actions"}
        figures["errors"] = figures["fp"] + figures["fn"]
    scored = sum(len(outcome.scores) for outcome in outcomes)
    as_run = METHODS.get(f"{name}-fast", METHODS[name]) if settings.get("fast") else METHODS[name]
    return {
        "method": name,
        "description": as_run.description,
        "seen_in_training": scored - int(tested.sum()),
        **figures,
        "fit_seconds": None if name in run.seen else mean(outcome.fit_seconds for outcome in outcomes),
        "messages_per_second": scored / sum(outcome.predict_seconds for outcome in outcomes),
        "size_bytes": round(mean(outcome.size for outcome in outcomes)),
        "accuracy_by_split": None if tested.sum() < scored else run.by_split(name, accuracy).tolist(),
        "fits": [{key: value for key, value in each.details.items() if key != "validation"} for each in outcomes],
    }


def _verdict(ranked: list[dict[str, Any]], baseline_errors: int) -> str:
    if not ranked:
        return "No method has a result on all of the test messages."
    best, *others = ranked
    verdict = f"{best['method']} made the fewest errors: " if others else f"The errors of {best['method']}: "
    verdict += f"{best['errors']:,} in {best['messages']:,}."
    if best["errors"] >= baseline_errors:
        return f"{verdict} That is no better than always naming the larger class."
    level = [row["method"] for row in others if row["p_against_best"] >= LEVEL]
    if level:
        more = f" and {len(level) - 5} more" if len(level) > 5 else ""
        return f"{verdict} This data cannot tell it from {', '.join(level[:5])}{more}."
    return f"{verdict} It is significantly better than every other ranked method." if others else verdict


def _beside_the_paper(protocol: Protocol, board: list[dict[str, Any]]) -> Finding:
    metric, published = protocol.metric, protocol.published
    rows = [
        {"method": row["method"], "paper": published[row["method"]], "here": row[metric]}
        | dict(zip(("from", "to"), row["intervals"][metric], strict=True))
        for row in board
        if row["method"] in published
    ]
    note = (
        f"The figure is {metric.replace('_f1', ' F1')}, with its 95% interval. The paper's is from {protocol.corpus}, "
        "and can be compared only with a run on that."
    )
    return Finding("Beside the paper", note, rows, dict.fromkeys(("paper", "here", "from", "to"), ".2%"))


def _top_terms(run: Run) -> Finding:
    rows = [
        {"method": name, "terms": side, "strongest first": ", ".join(terms)}
        for name, outcomes in run.outcomes.items()
        for side, terms in outcomes[0].details.get("terms", {}).items()
    ]
    return Finding("Top terms", "From the first split, by coefficient or by fall in impurity.", rows)


def _applied(scores: dict[str, list[float]]) -> Finding:
    called = {name: np.array(each) >= 0.5 for name, each in scores.items()}
    rows = [
        {"method": name, "messages": len(each), "called spam": int(each.sum()), "share": float(each.mean())}
        for name, each in called.items()
    ]
    note = "Each method was refitted on all of the labelled messages. The scores are in applied.csv."
    return Finding("New messages", note, rows, {"share": ".1%"})


def summarise(
    run: Run,
    protocol: Protocol,
    settings: dict[str, Any],
    data: dict[str, Any],
    failed: dict[str, str],
    new_scores: dict[str, list[float]],
) -> dict[str, Any]:
    """Methods rank by their errors. A model that has seen some of the messages is measured on the rest, unranked."""
    scores = {name: run.scores(name) for name in run.on(run.pooled)}
    board = [_row(run, name, each, settings) for name, each in scores.items()]
    board.sort(key=lambda row: (bool(row["seen_in_training"]), row.get("errors", 0), -(row.get("f1") or 0)))
    pairs = compare_pairs(run.messages.spam, scores, combinations([row["method"] for row in board], 2))
    against_best = {pair["second"]: pair["p_holm"] for pair in pairs if pair["first"] == board[0]["method"]}
    board = [
        {"rank": None if row["seen_in_training"] else rank} | row | {"p_against_best": against_best.get(row["method"])}
        for rank, row in enumerate(board, 1)
    ]
    ranked = [row for row in board if row["rank"]]
    best = [row["method"] for row in ranked[:3]]
    reading = errors(run, best[0]) if best else []
    if len(best) > 1:
        reading += [*disagreements(run, {name: [name] for name in best[:2]}), common_errors(run, best)]
    tested = run.messages.spam[np.concatenate(run.tests[: run.pooled])]
    baseline_errors = int(np.bincount(tested).min())
    tables = [_beside_the_paper(protocol, ranked), _top_terms(run), _applied(new_scores)]
    return {
        "title": protocol.title,
        "verdict": _verdict(ranked, baseline_errors),
        "data": data | {"tested": len(tested), "baseline_errors": baseline_errors},
        "design": {"folds": protocol.folds, "holdout": protocol.holdout, "splits": len(run.tests)},
        "settings": settings,
        "machine": {"junco": version("junco"), "processor": platform.machine(), "cores": cpu_count()},
        "departures": protocol.departures,
        "failed": failed,
        "leaderboard": board,
        "comparisons": pairs,
        "findings": [asdict(each) for each in (*protocol.findings(run), *(table for table in tables if table.rows))],
        "reading": [asdict(each) for each in reading],
    }
