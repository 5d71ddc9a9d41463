"""The page of `junco chats words`."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from junco.chats.words import Contrast
from junco.reports.page import write_page
from junco.reports.plots import COLOURS, label, plot

_BINS = 70
_WORDS_A_BAR = 5


def write_words_report(path: Path, contrast: Contrast, top: int, unit: str, notes: list[str]) -> None:
    histogram = plot("Shared words by relative entropy", lambda axes: _draw_histogram(axes, contrast), (11.5, 4.4))
    write_page(path, __package__, "words.html", contrast=contrast, top=top, unit=unit, notes=notes, histogram=histogram)


def _draw_histogram(axes: Axes, contrast: Contrast) -> None:
    counts, edges = contrast.histogram(_BINS)
    centres, width = (edges[:-1] + edges[1:]) / 2, edges[1] - edges[0]
    axes.bar(centres, counts, 0.9 * width, color="#b9c1ca", log=True)
    for side, name in enumerate(contrast.names):
        tail = contrast.tail(side)
        places = np.digitize(tail["score"].to_numpy(), edges[1:-1])
        axes.bar(centres, np.bincount(places, minlength=_BINS), 0.9 * width, color=COLOURS[side], label=label(name))
        for place in set(places.tolist()):
            if counts[place] <= 4 * _WORDS_A_BAR:  # taller bars leave no room
                words = tail["word"].filter(places == place)
                text = label(", ".join(words.head(_WORDS_A_BAR)), 36 if counts[place] <= _WORDS_A_BAR else 24)
                axes.text(centres[place], 1.15 * counts[place], text, rotation=90, ha="center", color=COLOURS[side])
    axes.axvline(np.median(contrast.words["score"].to_numpy()), color="red", linewidth=1, label="median")
    axes.set(
        xlabel="relative entropy: p log(p/q) − q log(q/p)", ylabel="words", ylim=(0.7, max(1.5 * counts.max(), 500))
    )
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
