"""The options of every command that reads files. Each fills the `ReadOptions` field of the same name."""

from functools import partial
from typing import Annotated

from typer import Option

from junco.cli.grouping import taking

TextColumn = Annotated[
    str | None, Option("--text-column", metavar="NAME", help="The column of messages, by name or number.")
]
LabelColumn = Annotated[
    str | None, Option("--label-column", metavar="NAME", help="The column of labels, by name or number.")
]
ChatColumn = Annotated[
    str | None, Option("--chat-column", metavar="NAME", help="The column that names each message's chat.")
]
SenderColumn = Annotated[str | None, Option("--sender-column", metavar="NAME", help="The column of senders.")]
TimeColumn = Annotated[str | None, Option("--time-column", metavar="NAME", help="The column of times.")]
SpamLabels = Annotated[
    list[str] | None,
    Option("--spam-label", metavar="LABEL", help="A label that means spam; repeat for several. Others then mean ham."),
]
Encoding = Annotated[
    str | None, Option("--encoding", metavar="NAME", help="The text encoding, such as utf-8 or cp1254.")
]
Format = Annotated[
    str | None, Option("--format", metavar="NAME", help="csv, tsv, json, jsonl, parquet, xlsx or lines.")
]
Separator = Annotated[str | None, Option("--separator", metavar="CHAR", help="The character between fields, or tab.")]
Header = Annotated[bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")]
Quotes = Annotated[bool | None, Option("--quotes/--no-quotes", help="Whether double quotes enclose fields.")]
Sheet = Annotated[str | None, Option("--sheet", metavar="NAME", help="The sheet to read from a workbook.")]

_taking = partial(taking, "reading", "junco.readers:ReadOptions", text_column=TextColumn)
_LAYOUT = {
    "encoding": Encoding,
    "format": Format,
    "separator": Separator,
    "header": Header,
    "quotes": Quotes,
    "sheet": Sheet,
}
taking_file_options = _taking(chat_column=ChatColumn, sender_column=SenderColumn, time_column=TimeColumn, **_LAYOUT)
taking_labelled_file_options = _taking(label_column=LabelColumn, spam_labels=SpamLabels, **_LAYOUT)
