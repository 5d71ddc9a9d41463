"""Who wrote each message, where and when: the same columns from an export or from any table."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import polars as pl
import pyarrow as pa

from junco.output import printable
from junco.readers.columns import named_column
from junco.readers.labels import plain
from junco.readers.options import ReadOptions
from junco.readers.source import Source, as_text, blaming
from junco.readers.telegram.message import MADE_UP_ID

# Best first.
_NAMES = {
    "chat": ("chat", "chat name", "chat title", "group", "group name", "room", "channel", "conversation", "chat id"),
    "sender": (
        "sender",
        "sender name",
        "from",
        "from name",
        "author",
        "user",
        "username",
        "user name",
        "nick",
        "source addr",
        "source address",
        "from number",
        "originator",
    ),
    "sender_id": ("sender id", "from id", "author id", "user id"),
    "time": (
        "time",
        "timestamp",
        "datetime",
        "date time",
        "date",
        "sent",
        "sent at",
        "sent date",
        "date sent",
        "submit date",
        "received at",
        "created at",
        "date created",
        "ts",
    ),
    "id": ("id", "message id"),
}
SCHEMA = pl.Schema(
    {
        "chat": pl.String(),
        "id": pl.String(),
        "time": pl.Datetime("ms"),
        "sender": pl.String(),
        "account": pl.String(),  # what tells senders apart: the id where there is one, and otherwise the name
        "joined": pl.Boolean(),  # null outside exports
        "text": pl.String(),
    }
)
_NOBODY = ["deleted account", "deleted user", "[deleted]"]
_CLOCK = r"(?:[T ]+(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d))?(?:\.\d+)?\s*(?<half>[AaPp][Mm])?)?"
_YEAR, _DAY, _WEEKDAY = r"(?<year>\d{4})", r"(?<day>\d\d?)", r"(?:[A-Za-z]{3,9},? )?"
_MONTH_NAME = r"(?<month>[A-Za-z]{3})[a-z]*\.?"
_DATES = (
    rf"^{_YEAR}[-/.](?<month>\d\d?)[-/.]{_DAY}{_CLOCK}",
    rf"^{_DAY}\.(?<month>\d\d?)\.{_YEAR}{_CLOCK}",
    rf"^{_WEEKDAY}{_DAY}[- ]{_MONTH_NAME}[- ]{_YEAR},?{_CLOCK}",
    rf"^{_WEEKDAY}{_MONTH_NAME} {_DAY},? {_YEAR},?{_CLOCK}",
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


class ChatColumns:
    def __init__(self, source: Source, options: ReadOptions, default_chat: str) -> None:
        self._source, self._default_chat = source, default_chat
        names = {field.name: () for field in source.schema if not pa.types.is_nested(field.type)}
        others = [name for name in reversed(names) if name != source.text_column]
        beside_text = source.text_column.rpartition(".")[0] + "."  # as `sms.from` is beside `sms.text`
        spelled = {plain(name.removeprefix(beside_text)): name for name in others}
        self._columns = {
            role: spelled[name] for role, known in _NAMES.items() for name in reversed(known) if name in spelled
        }
        # A date beside a time of day.
        self._date = spelled.get("date") if self._columns.get("time") == spelled.get("time") else None
        if source.export_files:
            return
        chosen = {"chat": options.chat_column, "sender": options.sender_column, "time": options.time_column}
        with blaming(source.path):
            self._columns |= {
                role: named_column(names, name, f"--{role}-column") for role, name in chosen.items() if name
            }
        if options.sender_column:
            self._columns.pop("sender_id", None)

    def frame(self, rows: pa.RecordBatch) -> pl.DataFrame:
        """The rows under `SCHEMA`."""
        with blaming(self._source.path):
            return self._frame(rows)

    def _frame(self, rows: pa.RecordBatch) -> pl.DataFrame:
        def written(name: str | None) -> pl.Expr:
            if name is None:
                return pl.lit(None, pl.String)
            return pl.lit(_strings(rows[name])).str.strip_chars().str.normalize("NFC").replace("", None)

        sender, sender_id, time = (written(self._columns.get(role)) for role in ("sender", "sender_id", "time"))
        sender = pl.when(sender_id.is_not_null() | ~sender.str.to_lowercase().is_in(_NOBODY)).then(sender)
        if self._date:
            time = pl.when(time.str.contains(r"^\d\d?:")).then(written(self._date) + " " + time).otherwise(time)
        frame = pl.DataFrame({"text": pl.Series(as_text(rows[self._source.text_column]))}).with_columns(
            chat=written(self._columns.get("chat")).fill_null(self._default_chat),
            id=written(self._columns.get("id")),
            time=time,
            sender=pl.coalesce(sender, sender_id),
            account=pl.coalesce(sender_id, sender),
            joined=pl.Series(rows["joined"]) if self._source.export_files else pl.lit(None, pl.Boolean),
        )
        if self._source.export_files:  # other chats have messages of the same id
            account = pl.col("account")
            is_made_up = account.str.contains(rf"^{MADE_UP_ID}-?\d+$")
            frame = frame.with_columns(
                account=pl.when(is_made_up).then(account + " of " + pl.col("chat")).otherwise(account)
            )
        if frame["time"].null_count() == len(frame):
            return frame.with_columns(time=pl.lit(None, SCHEMA["time"])).select(SCHEMA.names())
        times = _times(frame["time"])
        if (times.null_count() > frame["time"].null_count()) and not any(
            "--time-column" in n for n in self._source.notes
        ):
            example = frame["time"].filter(times.is_null()).drop_nulls()[0][:40]
            self._source.notes.append(
                f"ignored times such as {example!r}; write them as 2024-03-01 18:30, or pick another --time-column"
            )
        return frame.with_columns(time=times).select(SCHEMA.names())


def chat_columns(sources: Sequence[Source], options: ReadOptions | None = None) -> dict[Path, ChatColumns]:
    """A table without a chat column is one chat, named after its file, or its path if another has that name too."""
    stems = {source.path: source.path.name.partition(".")[0] for source in sources}
    uses = Counter(stems.values())
    names = {path: printable(stem if stem and uses[stem] == 1 else str(path)) for path, stem in stems.items()}
    return {source.path: ChatColumns(source, options or ReadOptions(), names[source.path]) for source in sources}


def _strings(column: pa.Array) -> pl.Series:
    try:
        return pl.Series(as_text(column))
    except pa.ArrowInvalid:  # bytes, such as a UUID
        return pl.Series(column.cast(pa.large_binary())).bin.encode("hex")


def _times(written: pl.Series) -> pl.Series:
    """Clock times as written, without their zone. Whether 01/02/2024 is in January is not guessed."""
    parts = written.str.extract_groups(_DATES[0]).struct.unnest()
    for form in _DATES[1:]:
        if parts["year"].null_count() > written.null_count():
            other = written.str.extract_groups(form).struct.unnest()
            parts = parts.select(pl.col(name).fill_null(other[name]) for name in parts.columns)
    month = pl.col("month").str.to_lowercase().replace({name: str(number) for number, name in enumerate(_MONTHS, 1)})
    hour, half = pl.col("hour").cast(pl.Int8, strict=False).fill_null(0), pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    minute, second = pl.col("minute").fill_null("0"), pl.col("second").fill_null("0")
    uniform = pl.format("{}-{}-{} {}:{}:{}", "year", month, "day", hour, minute, second)
    dated = uniform.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="ms", strict=False)
    dated = pl.when(dated.dt.year().is_between(1971, 2199)).then(dated)  # years such as 1 and 9999 stand for none
    # Unix time since 2001, in seconds or finer.
    seconds = pl.lit(written).str.extract(r"^(\d{10})(?:\d{3})*(?:\.\d*)?$").cast(pl.Int64, strict=False)
    return parts.select(pl.coalesce(dated, (seconds * 1000).cast(SCHEMA["time"]))).to_series()
