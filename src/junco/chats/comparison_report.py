"""The folder that `junco chats compare` writes."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from junco.chats.comparison import Comparison
from junco.chats.doc2vec import DOC2VEC
from junco.chats.likeness import MOST_CHATS, clustered_map
from junco.chats.validation import TFIDF, informed
from junco.lab.folder import CSV, JSON, REPORT
from junco.output import whole_file
from junco.reports.page import write_page
from junco.reports.plots import COLOURS, plot
from junco.scanning.writers import write_table

_PAPERS_PERCENTILE = 10
_PLOT_SIZE = (5.8, 2.5)


def write_comparison(folder: Path, comparison: Comparison, notes: list[str]) -> None:
    write_table(folder / CSV, comparison.results)
    content = {
        "protocol": asdict(comparison.protocol) | {"doc2vec_epochs": comparison.doc2vec_epochs},
        "blocks": comparison.sizes,
        "eligible_pairs": comparison.eligible,
        "summary": comparison.summary().to_dicts(),
        "summary_of_doc2vec_pairs": comparison.summary(DOC2VEC).to_dicts(),
        "skipped_counts": comparison.skipped_counts,
        "skipped": [pair._asdict() for pair in comparison.skipped],
        "results": comparison.results.to_dicts(),
    }
    with whole_file(folder / JSON) as scratch, scratch.open("w", encoding="utf-8") as file:
        json.dump(content, file, indent=1)
    _write_report(folder / REPORT, comparison, notes)


def _write_report(path: Path, comparison: Comparison, notes: list[str]) -> None:
    protocol = comparison.protocol
    method = informed(min(protocol.percentiles, key=lambda percentile: abs(percentile - _PAPERS_PERCENTILE)))
    by_method = {name: rows for (name,), rows in comparison.results.group_by("method", maintain_order=True)}
    main = by_method[method]
    accuracies = {name: by_method[name]["accuracy"] for name in protocol.methods} | {"majority class": main["majority"]}
    plots = [
        _histograms("Accuracy", accuracies),
        _histograms("MCC", {name: by_method[name]["mcc"] for name in protocol.methods}),
    ]
    controls = []
    for control in (name for name in (TFIDF, DOC2VEC) if name in by_method):
        both = main.join(by_method[control], ["a", "b"])
        gain = 100 * (both["accuracy"] - both["accuracy_right"])
        controls.append(_histogram(f"Accuracy of {method} less that of {control}, in points", gain))
        if control == TFIDF:
            ratio = both["features_right"] / both["features"].clip(1)
            controls.append(_histogram(f"Features of {control} for each feature of {method}", ratio))
    # The informed bag sees only shared words, so to it two chats in different languages can look alike.
    judge = TFIDF if protocol.tfidf else method
    skipped: dict[str, dict[str, list[str]]] = {}
    for a, b, reason in comparison.skipped:
        skipped.setdefault(reason, {}).setdefault(a, []).append(b)
    write_page(
        path,
        __package__,
        "comparison.html",
        comparison=comparison,
        method=method,
        pairs=main,
        judge=judge,
        by_likeness=by_method[judge].sort("auc", maintain_order=True),
        summary=comparison.summary(),
        doc2vec=comparison.summary(DOC2VEC),
        plots=plots,
        controls=controls,
        map=clustered_map(by_method[judge]),
        most_mapped=MOST_CHATS,
        skipped=skipped,
        notes=notes,
    )


def _histogram(title: str, values: pl.Series) -> Markup:
    def draw(axes: Axes) -> None:
        axes.hist(values, 40, rwidth=0.9)
        median = np.median(values)
        axes.axvline(median, color="red", linewidth=1, label=f"median {median:.1f}")
        axes.set_title(title, loc="left", fontsize=10)
        axes.set_ylabel("pairs")
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.legend()

    return plot(title, draw, _PLOT_SIZE)


def _histograms(title: str, values: dict[str, pl.Series]) -> Markup:
    """One row for each method, on one scale."""
    edges = np.linspace(min(0.5, *(each.to_numpy().min() for each in values.values())), 1, 51)
    counts = [np.histogram(each, edges)[0] for each in values.values()]

    def draw(axes: Axes) -> None:
        tallest = max(each.max() for each in counts)
        for row, (name, each) in enumerate(zip(values, counts, strict=True)):
            colour = COLOURS[0] if name.startswith("informed") else COLOURS[2] if name == TFIDF else "#9aa3ad"
            axes.stairs(0.9 * each / tallest - row, edges, baseline=-row, fill=True, color=colour)
            axes.axhline(-row, color="#dfe3e8", linewidth=0.8)
            axes.vlines(np.mean(values[name].to_numpy()), -row, 0.9 - row, color="red", linewidth=1)
        axes.set_yticks(0.3 - np.arange(len(values)), values)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.set(xlabel=title, ylim=(1 - len(values), 1))

    return plot(f"{title} of each pair, by method", draw, (_PLOT_SIZE[0], 3.8))
