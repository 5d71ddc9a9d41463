"""`junco chats compare`: how well each pair of chats can be told apart."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from junco.cli.chats_display import show
from junco.cli.chats_options import Blocks, ChatArguments, Idf, read_chats, taking_tokenizer
from junco.cli.file_options import taking_file_options
from junco.cli.lab_options import Folds, Jobs, Output
from junco.cli.options import Seed
from junco.cli.terminal import note, say
from junco.errors import JuncoError

if TYPE_CHECKING:
    from junco.chats.comparison import Comparison
    from junco.readers import ReadOptions
    from junco.text.words import Tokenizer

_MOST_SKIPPED_SHOWN = 6


@taking_file_options
@taking_tokenizer
def compare(
    arguments: ChatArguments,
    output: Output,
    percentiles: Annotated[
        str, Option("--percentiles", "--percentile", metavar="P,P...", help="Percentages to keep at each end.")
    ] = "1,5,10,50",
    classifier: Annotated[str, Option(metavar="NAME", help="logistic, adaboost or network.")] = "logistic",
    folds: Folds = 5,
    any_ratio: Annotated[bool, Option("--any-ratio", help="Include pairs whose sizes differ over fivefold.")] = False,
    sample: Annotated[int | None, Option(metavar="N", min=1, help="Compare only N random pairs.")] = None,
    tfidf: Annotated[bool, Option(help="Run the TF-IDF control.")] = True,
    doc2vec: Annotated[
        int, Option(metavar="N", min=0, help="Run the Doc2Vec control on N random pairs; each takes minutes.")
    ] = 0,
    doc2vec_epochs: Annotated[int, Option(metavar="N", min=1, help="Doc2Vec's passes over the data.")] = 200,
    jobs: Jobs = None,
    seed: Seed = 0,
    blocks: Blocks = True,
    idf: Idf = False,
    *,
    tokenizer: "Tokenizer",
    reading: "ReadOptions",
) -> None:
    """Measure how well each pair of chats can be told apart, and map which sound alike."""
    from junco.chats import comparison
    from junco.chats.comparison_report import write_comparison
    from junco.chats.loading import notes_of
    from junco.chats.validation import Protocol
    from junco.cli.lab_progress import resumable
    from junco.lab.folder import REPORT, RESULTS, work_folder

    try:
        cuts = tuple(sorted(set(map(float, percentiles.split(",")))))
    except ValueError:
        raise JuncoError(f"--percentiles takes numbers such as 1,5,10, not {percentiles!r}") from None
    protocol, work = Protocol(cuts, classifier, tfidf, tokenizer, idf, folds or 5, seed), work_folder(output)
    [chats] = read_chats(arguments, reading=reading, blocks=blocks, outputs=[output / name for name in RESULTS])
    texts, notes = chats.texts_by_chat(), notes_of(chats)
    del chats  # its table of messages is as large again as the texts
    with resumable() as display:
        compared = comparison.compare(
            texts,
            protocol,
            work,
            any_ratio=any_ratio,
            sample=sample,
            doc2vec=doc2vec,
            doc2vec_epochs=doc2vec_epochs,
            jobs=jobs,
            display=display,
        )
        write_comparison(output, compared, notes)
    _show_summary(compared)
    say(f"The report is {output / REPORT}")
    if compared.failed:
        note(f"junco: no result for {compared.failed:,} of the pairs; the report gives the cause")
        raise typer.Exit(1)


def _show_summary(compared: "Comparison") -> None:
    from junco.chats.doc2vec import DOC2VEC

    for title, summary in ("Means over", compared.summary()), ("With Doc2Vec, over", compared.summary(DOC2VEC)):
        if len(summary):
            say(f"{title} {summary['pairs'][0]:,} of {compared.eligible:,} eligible pairs")
            shown = summary.select("method", "accuracy", "majority", "mcc", "features", "seconds")
            show(shown, accuracy=".1%", majority=".1%", features=",.0f")
    if len(compared.skipped) <= _MOST_SKIPPED_SHOWN:
        say(*(f"Skipped {a} and {b}: {reason}" for a, b, reason in compared.skipped))
    else:
        say("Skipped pairs, which the report names:")
        say(*(f"  {count:,}: {reason}" for reason, count in compared.skipped_counts.items()))
