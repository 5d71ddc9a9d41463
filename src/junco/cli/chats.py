"""`junco chats`: what sets chats apart."""

from typing import TYPE_CHECKING

import typer

from junco.cli.chats_compare import compare
from junco.cli.chats_display import show, write
from junco.cli.chats_options import ChatArguments, Table, check_table, read_chats
from junco.cli.chats_sets import classify, train
from junco.cli.chats_words import words
from junco.cli.file_options import taking_file_options

if TYPE_CHECKING:
    from junco.readers import ReadOptions

app = typer.Typer(
    help="Find what sets chats apart, and tell bots, listings and groups from one another.",
    epilog="A chat is an export, a folder of exports or a table. PATH:chat=NAME, PATH:sender=NAME and "
    "PATH:sender!=NAME pick a part of it, and NAME=PATH makes one chat of everything given that name.",
    no_args_is_help=True,
)


@app.command("list")
@taking_file_options
def list_chats(arguments: ChatArguments, output: Table = None, *, reading: "ReadOptions") -> None:
    """List the chats in exports, folders and tables."""
    check_table(output)
    [chats] = read_chats(arguments, reading=reading, outputs=[output])
    overview = chats.overview()
    show(overview.rename({"with_text": "with text"}))
    write(output, overview)


for command in (words, compare, train, classify):
    app.command()(command)
