"""The page of `junco scan --report`. Every list is cut, so its size does not grow with the input."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from junco.readers import ReadOptions, Source
from junco.readers.chat_columns import chat_columns
from junco.reports.page import check_page_name, write_page
from junco.reports.plots import COLOURS, plot
from junco.scanning import findings
from junco.scanning.summary import Summary

_MOST = {"texts": 1000, "senders": 300, "campaigns": 100, "domains": 300, "chats": 300}


class Report:
    """`digest` runs on any thread; `add` takes its results in order."""

    def __init__(self, path: Path, sources: Sequence[Source], options: ReadOptions | None) -> None:
        check_page_name(path)
        self._path = path
        self._columns = chat_columns(sources, options)
        # Beside the page, since the system's folder for such files may be in memory.
        self._scratch = TemporaryDirectory(prefix=".", dir=path.parent)
        self._spool = Path(self._scratch.name, "rows.parquet")
        self._writer: pq.ParquetWriter | None = None
        self._messages = 0

    def close(self) -> None:
        with self._scratch:
            if self._writer:
                self._writer.close()

    def digest(self, path: Path, columns: pa.RecordBatch, verdicts: pa.RecordBatch) -> pl.DataFrame:
        return findings.digest(path, self._columns[path].frame(columns), verdicts)

    def add(self, digested: pl.DataFrame, messages_above: int) -> None:
        """`messages_above` counts those of the same file."""
        rows = digested.with_row_index("place", messages_above + 1).with_row_index("number", self._messages).to_arrow()
        self._messages += len(rows)
        if not self._writer:
            self._writer = pq.ParquetWriter(
                self._spool, rows.schema, compression="none", use_dictionary=False, write_statistics=False
            )
        self._writer.write_table(rows)

    def write(self, summary: Summary, fast: bool) -> None:
        names = [path.resolve().name for path in self._columns]
        values = {"names": names, "summary": summary, "fast": fast}
        if not self._writer:
            write_page(self._path, __package__, "scan.html", **values)
            return
        self._writer.close()
        rows = pl.scan_parquet(self._spool, glob=False, hive_partitioning=False)
        campaigns, uncompared = findings.campaigns(rows)
        tables = {
            "texts": findings.flagged_texts(rows),
            "senders": findings.by_sender(rows),
            "campaigns": campaigns,
            "domains": findings.by_domain(rows),
            "chats": findings.by_chat(rows),
        }
        shown = {name: table.head(_MOST[name]) for name, table in tables.items()}
        shown |= {name: findings.with_messages(shown[name], rows) for name in ("texts", "campaigns")}
        volume = findings.volume(rows)
        write_page(
            self._path,
            __package__,
            "scan.html",
            **values,
            shown={name: table.to_dicts() for name, table in shown.items()},
            totals={name: len(table) for name, table in tables.items()},
            senders=findings.senders(rows),
            undated=summary.messages - volume.counts["messages"].sum() if volume else summary.messages,
            uncompared=uncompared,
            spans=lambda reasons: [(reason["start"], reason["end"]) for reason in reasons],
            shortest=findings.SHORTEST_CAMPAIGN_TEXT,
            plots=[_volume_plot(volume, "messages"), _volume_plot(volume, "flagged")] if volume else [],
        )


def _volume_plot(volume: findings.Volume, column: str) -> Markup:
    title = f"{'Flagged messages' if column == 'flagged' else 'Messages'} each {volume.period}"
    starts, ends = volume.counts["start"].to_numpy(), volume.counts["end"].to_numpy()

    def draw(axes: Axes) -> None:
        def bars(name: str, colour: str, label: str) -> None:
            axes.bar(starts, volume.counts[name], (ends - starts) * 0.9, align="edge", color=colour, label=label)

        if column == "flagged":
            bars("flagged", COLOURS[4], "review")
            bars("blocked", COLOURS[1], "block")
            axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
        else:
            bars("messages", COLOURS[0], "all")
        axes.set_title(title, loc="left")
        axes.set_ylim(0, max(axes.get_ylim()[1], 1))
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))

    return plot(title, draw, (6, 2.4))
