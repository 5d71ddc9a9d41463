"""`junco chats words`: the words that set two chats apart."""

from collections.abc import Iterable
from math import log1p
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from junco.cli.chats_display import show, write
from junco.cli.chats_options import Blocks, Percentile, Table, Top, check_table, read_chats, taking_tokenizer
from junco.cli.file_options import taking_file_options
from junco.cli.terminal import note, say

if TYPE_CHECKING:
    from junco.chats.loading import Chats
    from junco.chats.words import Contrast
    from junco.readers import ReadOptions
    from junco.text.words import Tokenizer

_HISTOGRAM_BINS, _HISTOGRAM_WIDTH = 15, 30


@taking_file_options
@taking_tokenizer
def words(
    first: Annotated[str, Argument(metavar="A", help="A chat.")],
    second: Annotated[str, Argument(metavar="B", help="Another.")],
    percentile: Percentile = 1,
    top: Top = 20,
    output: Table = None,
    report: Annotated[Path | None, Option("--report", metavar="PAGE.html", help="Write a page too.")] = None,
    blocks: Blocks = True,
    *,
    tokenizer: "Tokenizer",
    reading: "ReadOptions",
) -> None:
    """Show the words that set two chats apart."""
    from junco.chats.loading import notes_of
    from junco.chats.words import contrast
    from junco.reports.page import check_page_name

    check_table(output)
    if report:
        check_page_name(report)
    a, b = read_chats([first], [second], reading=reading, blocks=blocks, outputs=[output, report])
    names, unit = (_name(first, a), _name(second, b)), "blocks" if blocks else "messages"
    if names[0] == names[1]:
        names = (first, second) if first != second else ("A", "B")
    found = contrast(names, a.blocks()["text"], b.blocks()["text"], percentile, tokenizer)
    say(f"{found.sizes[0]:,} and {found.sizes[1]:,} {unit} share {len(found.words):,} words.")
    for side, (own, other) in enumerate([("a", "b"), ("b", "a")]):
        tail = found.tail(side)
        say("", f"Typical of {names[side]} ({min(top, len(tail))} of {len(tail):,} selected)")
        headings = {f"per_1000_{own}": "per 1,000 words here", f"per_1000_{other}": "there"}
        show(tail.head(top).select("word", "score", *headings).rename(headings), ".2f", score="+.4f")
    say("", "Shared words by score, on a logarithmic scale", *_histogram_lines(found))
    write(output, found.words)
    if report:
        from junco.chats.words_report import write_words_report

        write_words_report(report, found, top, unit, notes_of(a, b))
        say(f"Wrote {report}")


def _name(argument: str, chats: "Chats") -> str:
    names = chats.messages["chat"].unique()
    if len(names) > 1:
        note(f"{argument}: took its {len(names):,} chats as one; :chat=NAME picks one")
    return names[0] if len(names) == 1 else argument


def _histogram_lines(found: "Contrast") -> Iterable[str]:
    counts, edges = found.histogram(_HISTOGRAM_BINS)
    for count, low, high in zip(counts[::-1], edges[-2::-1], edges[::-1], strict=False):
        bar = "#" * round(_HISTOGRAM_WIDTH * log1p(count) / log1p(counts.max()))
        examples = found.words["word"].filter(found.words["score"].is_between(low, high)) if count <= 4 else ()
        yield f"  {(low + high) / 2:+.4f}  {count:>7,.0f}  {bar}  {', '.join(examples)}".rstrip()
