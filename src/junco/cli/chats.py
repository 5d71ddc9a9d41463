"""`junco chats`: what sets chats apart."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from junco.cli.chats_display import histogram_lines, say, show, write
from junco.cli.file_options import taking_file_options
from junco.cli.options import Seed
from junco.errors import JuncoError
from junco.output import check_destination, printable

if TYPE_CHECKING:
    from junco.chats.loading import Chats, Selection
    from junco.readers import ReadOptions

app = typer.Typer(
    help="Find what sets chats apart, and tell bots, listings and groups from one another.",
    epilog="A chat is an export, a folder of exports or a table. PATH:chat=NAME, PATH:sender=NAME and "
    "PATH:sender!=NAME pick a part of it, and NAME=PATH makes one chat of everything given that name.",
    no_args_is_help=True,
)

ChatArguments = Annotated[list[str], Argument(metavar="CHAT...", help="Exports, folders of exports, or tables.")]
Blocks = Annotated[bool, Option("--blocks/--no-blocks", help="Merge a sender's consecutive messages.")]
Percentile = Annotated[float, Option("--percentile", help="The percentage of shared words to keep at each end.")]
Table = Annotated[
    Path | None, Option("--output", "-o", metavar="OUT", help="Write every row to a .csv, .jsonl or .parquet file.")
]
Top = Annotated[int, Option("--top", min=1, help="How many rows to show of each side.")]
_TERMS = "What counts as a word"
EnglishOnly = Annotated[
    bool, Option("--english-only", help="Keep only the letters a to z, as the paper does.", rich_help_panel=_TERMS)
]
Phrases = Annotated[int, Option("--phrases", metavar="N", help="Add runs of up to N words.", rich_help_panel=_TERMS)]
Emoji = Annotated[bool, Option("--emoji", help="Count emoji too.", rich_help_panel=_TERMS)]
Idf = Annotated[bool, Option("--idf", help="Weigh words by inverse document frequency.", rich_help_panel=_TERMS)]

_MOST_SKIPPED_SHOWN = 10


@app.command("list")
@taking_file_options
def list_chats(arguments: ChatArguments, output: Table = None, *, reading: "ReadOptions") -> None:
    """List the chats in exports, folders and tables."""
    overview = _load(_selections(arguments), reading, True, output).overview()
    show(overview)
    write(output, overview)


@app.command()
@taking_file_options
def words(
    first: Annotated[str, Argument(metavar="A", help="A chat.")],
    second: Annotated[str, Argument(metavar="B", help="Another.")],
    percentile: Percentile = 1,
    top: Top = 20,
    output: Table = None,
    report: Annotated[Path | None, Option("--report", metavar="PAGE.html", help="Write a page too.")] = None,
    blocks: Blocks = True,
    english_only: EnglishOnly = False,
    phrases: Phrases = 1,
    emoji: Emoji = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Show the words that set two chats apart."""
    from junco.chats.words import contrast
    from junco.text.words import Tokenizer

    tokenizer = Tokenizer(english_only, phrases, emoji)
    if report:
        from junco.scanning.report import check_page_name

        check_page_name(report)
    sides = [_load(_selections([argument]), reading, blocks, output, report) for argument in (first, second)]
    names = _name(first, sides[0]), _name(second, sides[1])
    if names[0] == names[1]:
        names = (first, second) if first != second else ("A", "B")
    texts = [side.blocks()["text"].to_list() for side in sides]
    found = contrast(names, texts[0], texts[1], percentile, tokenizer)
    say(f"{found.sizes[0]:,} and {found.sizes[1]:,} blocks share {len(found.words):,} words.")
    for side, (own, other) in enumerate([("a", "b"), ("b", "a")]):
        tail = found.tail(side)
        say("", f"Typical of {names[side]} ({min(top, len(tail))} of {len(tail):,} selected)")
        headings = {f"per_1000_{own}": "per 1,000 words here", f"per_1000_{other}": "there"}
        show(tail.head(top).select("word", "score", *headings).rename(headings), ".2f", score="+.4f")
    say("", "Shared words by score, on a logarithmic scale", *histogram_lines(found))
    write(output, found.words)
    if report:
        from junco.chats.words_report import write_words_report

        write_words_report(report, found, top, sides[0].notes + sides[1].notes)
        say(f"Wrote {report}")


@app.command()
@taking_file_options
def compare(
    arguments: ChatArguments,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the results and the report.")],
    percentiles: Annotated[
        str, Option("--percentiles", "--percentile", metavar="P,P...", help="Percentages to keep at each end.")
    ] = "1,5,10,50",
    classifier: Annotated[str, Option(metavar="NAME", help="logistic, adaboost or network.")] = "logistic",
    folds: Annotated[int, Option(min=2, help="Folds of cross-validation.")] = 5,
    any_ratio: Annotated[bool, Option("--any-ratio", help="Include pairs whose sizes differ over fivefold.")] = False,
    sample: Annotated[int | None, Option(metavar="N", min=1, help="Compare only N random pairs.")] = None,
    tfidf: Annotated[bool, Option(help="Run the TF-IDF control.")] = True,
    doc2vec: Annotated[
        int, Option(metavar="N", min=0, help="Run the Doc2Vec control on N random pairs; each takes minutes.")
    ] = 0,
    doc2vec_epochs: Annotated[int, Option(min=1, help="Doc2Vec's passes over the data.")] = 200,
    jobs: Annotated[int | None, Option(min=1, help="Processes to use; by default, one a core.")] = None,
    seed: Seed = 0,
    blocks: Blocks = True,
    english_only: EnglishOnly = False,
    phrases: Phrases = 1,
    emoji: Emoji = False,
    idf: Idf = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Measure how well each pair of chats can be told apart, and map which sound alike."""
    from junco.chats import comparison
    from junco.chats.comparison_report import FILES, write_comparison
    from junco.chats.doc2vec import DOC2VEC
    from junco.chats.validation import Protocol
    from junco.cli.learning import progress_display
    from junco.readers import refuse_to_replace
    from junco.text.words import Tokenizer

    try:
        cuts = tuple(sorted(set(map(float, percentiles.split(",")))))
    except ValueError:
        raise JuncoError(f"--percentiles takes numbers such as 1,5,10, not {percentiles!r}") from None
    protocol = Protocol(cuts, classifier, tfidf, Tokenizer(english_only, phrases, emoji), idf, folds, seed)
    if not next(folder for folder in (output, *output.absolute().parents) if folder.exists()).is_dir():
        raise JuncoError(f"cannot write into {output}: it is not a folder")
    chats = _load(_selections(arguments), reading, blocks)
    refuse_to_replace(chats.sources, *(output / name for name in FILES))
    with progress_display() as stage:
        compared = comparison.compare(
            chats.texts_by_chat(),
            protocol,
            any_ratio=any_ratio,
            sample=sample,
            doc2vec=doc2vec,
            doc2vec_epochs=doc2vec_epochs,
            jobs=jobs or -1,
            on_progress=stage("Comparing pairs"),
        )
    write_comparison(output, compared, chats.notes)

    for title, summary in ("Means over", compared.summary()), ("With Doc2Vec, over", compared.summary(DOC2VEC)):
        if len(summary):
            say(f"{title} {summary['pairs'][0]:,} of {compared.eligible:,} eligible pairs")
            show(summary.select("method", "accuracy", "majority", "mcc", "features", "seconds"), features=",.0f")
    say(*(f"Skipped {a} and {b}: {reason}" for a, b, reason in compared.skipped[:_MOST_SKIPPED_SHOWN]))
    if len(compared.skipped) > _MOST_SKIPPED_SHOWN:
        say(f"The report names all {len(compared.skipped):,} skipped pairs.")
    say(f"Wrote {', '.join(FILES)} in {output}")


@app.command()
@taking_file_options
def train(
    sets: Annotated[
        list[str], Option("--set", metavar="NAME=FILE", help="Messages of a set. Give two names, each once or more.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="Where to write the model.")],
    more_sets: Annotated[list[str] | None, Argument(metavar="[NAME=FILE]...", help="The same as --set.")] = None,
    percentile: Percentile = 10,
    seed: Seed = 0,
    blocks: Blocks = True,
    english_only: EnglishOnly = False,
    phrases: Phrases = 1,
    emoji: Emoji = False,
    idf: Idf = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Learn to tell two named sets of messages apart."""
    import polars as pl

    from junco.chats.set_training import train_sets
    from junco.methods.informed_bag import InformedBagOfWords

    selections = _selections([*sets, *(more_sets or ())])
    names = list(dict.fromkeys(selection.name or "" for selection in selections))
    if len(names) != 2 or not all(names):
        raise JuncoError("name exactly two sets, as in --set bot=bots.txt --set human=people.txt")
    texts = {}
    for name in names:
        chats = _load([selection for selection in selections if selection.name == name], reading, blocks, output)
        texts[name] = chats.blocks()["text"].to_list()
    bag = InformedBagOfWords(percentile, english_only=english_only, phrases=phrases, emoji=emoji, idf=idf)
    model = train_sets(texts, bag, seed=seed, blocks=blocks)
    model.save(output)

    sizes = " and ".join(f"{name} (of {count:,})" for name, count in model.card["available"].items())
    unit = "blocks" if blocks else "messages"
    say(f"Wrote {output}: {len(model.terms):,} terms, from {model.card['sampled']:,} {unit} each of {sizes}.")
    for name, order in zip(names, (-model.weights, model.weights), strict=True):
        say(f"Most like {name}: " + ", ".join(model.terms[term] for term in order.argsort()[:10] if order[term] < 0))
    say("", "Held out in 5-fold cross-validation, where guessing has an accuracy of 0.5:")
    show(pl.DataFrame([{"trial": name} | figures for name, figures in model.card["held_out"].items()]))


@app.command()
@taking_file_options
def classify(
    arguments: Annotated[list[str], Argument(metavar="FILE...", help="Exports, folders of exports, or tables.")],
    model: Annotated[Path, Option("--model", metavar="MODEL", help="A model from `junco chats train`.")],
    output: Table = None,
    by: Annotated[str, Option(metavar="UNIT", help="What -o has a row for: message, sender or chat.")] = "message",
    top: Top = 10,
    *,
    reading: "ReadOptions",
) -> None:
    """Say which of a model's two sets each message, sender and chat is like."""
    from junco.chats.classifying import by_chat, by_message, by_sender
    from junco.chats.set_model import SetModel

    if by not in ("message", "sender", "chat"):
        raise JuncoError(f"--by takes message, sender or chat, not {by!r}")
    learnt = SetModel.load(model)
    if output and output.exists() and output.samefile(model):
        raise JuncoError(f"{output} is the model; choose another name for the output")
    messages = by_message(_load(_selections(arguments), reading, learnt.blocks, output), learnt)
    tables = {"message": messages, "chat": by_chat(messages, learnt), "sender": by_sender(messages, learnt)}
    for unit, table in tables.items():
        if len(table) or unit == "message":
            counts = ", ".join(f"{(table['label'] == name).sum():,} {name}" for name in learnt.names)
            blank = table["label"].null_count()
            say(f"{unit.capitalize()}s: {counts}" + f", {blank:,} without text" * bool(blank))
    for unit in ("chat", "sender"):
        if len(table := tables[unit]):
            say("")
            # A share of one or two messages says little, so each label's busiest come first.
            busiest = table.sort("messages", descending=True, maintain_order=True).group_by("label").head(top)
            shown = busiest.sort("share", "messages", descending=True).select(unit, "label", "messages", "share")
            show(shown.rename({"share": f"share like {learnt.names[0]}"}), ".0%")
    write(output, tables[by])


def _selections(arguments: Iterable[str]) -> list["Selection"]:
    from junco.chats.loading import Selection

    return [Selection.parse(argument) for argument in arguments]


def _load(selections: Sequence["Selection"], reading: "ReadOptions", blocks: bool, *outputs: Path | None) -> "Chats":
    from junco.chats.loading import load_chats
    from junco.readers import refuse_to_replace

    for output in filter(None, outputs):
        check_destination(output)
    chats = load_chats(selections, reading, blocks=blocks)
    refuse_to_replace(chats.sources, *outputs)
    for note in chats.notes:
        typer.echo(printable(note), err=True)
    return chats


def _name(argument: str, chats: "Chats") -> str:
    names = chats.messages["chat"].unique()
    if len(names) > 1:
        typer.echo(printable(f"{argument}: took its {len(names):,} chats as one; :chat=NAME picks one"), err=True)
    return names[0] if len(names) == 1 else argument
