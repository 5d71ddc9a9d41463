"""Which chats sound alike: those that a classifier cannot tell apart.

The measure is ROC AUC. Accuracy and MCC depend as much on how unequal the two chats are in size.
"""

from typing import Any

import numpy as np
import polars as pl
from markupsafe import Markup
from matplotlib.axes import Axes
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform

from junco.methods.divergence import Floats
from junco.reports.plots import label, plot

MOST_CHATS = 200  # more names cannot be read


def cluster(results: pl.DataFrame) -> tuple[list[str], Floats, dict[str, Any]]:
    """From one method's results: the chats in the order of their tree, each pair's ROC AUC or NaN, and the tree."""
    names = pl.concat([results["a"], results["b"]]).unique(maintain_order=True).to_list()
    rows, columns = (results[side].replace_strict(names, range(len(names))).to_numpy() for side in "ab")
    auc = np.full((len(names), len(names)), np.nan)
    auc[rows, columns] = auc[columns, rows] = results["auc"].to_numpy()
    # A pair that was not compared is taken to be as far apart as its two chats usually are from others.
    usual = np.nanmean(auc, axis=0)
    distances = np.where(np.isnan(auc), (usual + usual[:, None]) / 2, auc).clip(0.5) - 0.5
    tree = dendrogram(linkage(squareform(distances, checks=False), "average", optimal_ordering=True), no_plot=True)
    order = tree["leaves"]
    return [names[leaf] for leaf in order], auc[np.ix_(order, order)], tree


def clustered_map(results: pl.DataFrame) -> Markup | None:
    """None for too many chats, or for too few pairs to link them all, when the tree would be guesswork."""
    count = pl.concat([results["a"], results["b"]]).n_unique()
    if not 2 < count <= min(MOST_CHATS, len(results) + 1):
        return None
    names, auc, tree = cluster(results)
    is_small, middle = count <= 12, (np.nanmin(auc) + np.nanmax(auc)) / 2

    def draw(axes: Axes) -> None:
        axes.set_facecolor("#eceff2")
        # An image, since a vector for each of 10,000 cells would make the page slow.
        image = axes.imshow(auc, cmap="YlGnBu_r", interpolation="none", extent=(0, count, count, 0), aspect="auto")
        if is_small:
            for row, column in np.argwhere(~np.isnan(auc)):
                colour = "white" if auc[row, column] < middle else "black"
                axes.text(column + 0.5, row + 0.5, f"{auc[row, column]:.2f}", ha="center", va="center", color=colour)
        ticks, labels = np.arange(count) + 0.5, [_shortened(name) for name in names]
        size = min(9.0, 640 / count)
        axes.set_xticks(ticks, labels, rotation=90, fontsize=size)
        axes.set_yticks(ticks, labels, fontsize=size)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        branches = axes.inset_axes((1.01, 0, 0.14, 1))
        for across, along in zip(tree["dcoord"], tree["icoord"], strict=True):
            branches.plot(across, np.divide(along, 10), color="#5c6773", linewidth=0.7)
        branches.set(ylim=(count, 0), xlim=(0.9 * min(max(each) for each in tree["dcoord"]), None))
        branches.axis("off")
        scale = axes.figure.colorbar(image, cax=axes.inset_axes((0, 1.02, 0.6, 0.12 / side)), location="top")
        scale.set_label("ROC AUC: dark is alike, grey was not compared")

    side = min(4.5 + 0.3 * count, 12)
    return plot("A clustered map of which chats sound alike", draw, (side, side * 0.95))


def _shortened(name: str) -> str:
    """Related chats often differ only at the end of their names."""
    return label(name if len(name) <= 28 else f"{name[:17]}…{name[-10:]}")
