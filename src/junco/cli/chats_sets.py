"""`junco chats train` and `classify`: a model of two named sets of messages."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from junco.cli.chats_display import show, write
from junco.cli.chats_options import (
    Blocks,
    ChatArguments,
    Idf,
    Percentile,
    Table,
    Top,
    check_table,
    read_chats,
    taking_tokenizer,
)
from junco.cli.file_options import taking_file_options
from junco.cli.options import Seed
from junco.cli.terminal import say
from junco.errors import JuncoError
from junco.output import check_destination

if TYPE_CHECKING:
    from junco.readers import ReadOptions
    from junco.text.words import Tokenizer


@taking_file_options
@taking_tokenizer
def train(
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="Where to write the model.")],
    sets: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=CHAT", help="Messages of a set. Give two names, each once or more."),
    ] = None,
    more_sets: Annotated[list[str] | None, Argument(metavar="NAME=CHAT", help="The same as --set.")] = None,
    percentile: Percentile = 10,
    seed: Seed = 0,
    blocks: Blocks = True,
    idf: Idf = False,
    *,
    tokenizer: "Tokenizer",
    reading: "ReadOptions",
) -> None:
    """Learn to tell two named sets of messages apart."""
    import polars as pl

    from junco.chats.loading import Selection
    from junco.chats.set_training import train_sets
    from junco.methods.informed_bag import InformedBagOfWords

    named: dict[str, list[str]] = {}
    for argument in (*(sets or ()), *(more_sets or ())):
        named.setdefault(Selection.parse(argument).name or "", []).append(argument)
    if len(named) != 2 or not all(named):
        raise JuncoError("name exactly two sets, as in --set bot=bots.txt --set human=people.txt")
    check_destination(output)
    sides = read_chats(*named.values(), reading=reading, blocks=blocks, outputs=[output])
    texts = {name: side.blocks()["text"] for name, side in zip(named, sides, strict=True)}
    model = train_sets(texts, InformedBagOfWords(percentile, **asdict(tokenizer), idf=idf), seed=seed, blocks=blocks)
    model.save(output)

    sizes = " and ".join(f"{name} (of {count:,})" for name, count in model.card["available"].items())
    unit = "blocks" if blocks else "messages"
    say(f"Wrote {output}: {len(model.terms):,} terms, from {model.card['sampled']:,} {unit} each of {sizes}.")
    for name, order in zip(named, (-model.weights, model.weights), strict=True):
        say(f"Most like {name}: " + ", ".join(model.terms[term] for term in order.argsort()[:10] if order[term] < 0))
    say("", "Held out in 5-fold cross-validation, where guessing has an accuracy of 50%:")
    show(pl.DataFrame([{"trial": name} | figures for name, figures in model.card["held_out"].items()]), accuracy=".1%")


@taking_file_options
def classify(
    arguments: ChatArguments,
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
    check_table(output)
    [chats] = read_chats(arguments, reading=reading, blocks=learnt.blocks, outputs=[output])
    messages = by_message(chats, learnt)
    tables = {"message": messages, "chat": by_chat(messages, learnt), "sender": by_sender(messages, learnt)}
    for unit, table in tables.items():
        if len(table) or unit == "message":
            counts = ", ".join(f"{(table['label'] == name).sum():,} {name}" for name in learnt.names)
            blank = table["label"].null_count()
            say(f"{unit.capitalize()}s: {counts}" + f", {blank:,} without text" * bool(blank))
    if len(guessed := messages["label"].filter(messages["known_terms"] == 0)):
        say(f"{len(guessed):,} of the messages have none of the model's terms, and are {guessed[0]} only by default.")
    for unit in ("chat", "sender"):
        if len(table := tables[unit]):
            say("")
            # A share of one or two messages says little, so each label's busiest come first.
            busiest = table.sort("messages", descending=True, maintain_order=True).group_by("label").head(top)
            headings = {"share": f"share like {learnt.names[0]}", "unknown": "no known term"}
            shown = busiest.sort("share", "messages", descending=True).select(unit, "label", "messages", *headings)
            show(shown.rename(headings), ".0%")
    write(output, tables[by])
