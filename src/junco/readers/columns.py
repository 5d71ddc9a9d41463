"""Which column holds the messages, and which the labels."""

import re
from collections.abc import Mapping, Sequence
from itertools import product

import pyarrow as pa

from junco.readers.labels import FLAGS, MEANS_SPAM, WORDS, plain, share_among
from junco.readers.limits import MOST_COLUMNS
from junco.readers.options import ReadOptions
from junco.readers.source import ReadError, as_text

SAMPLE_ROWS = 200
Sample = Mapping[str, Sequence[str]]
"""Each column's first values, as text."""

# Best first. Two columns of one rank are a tie that only the user can break.
_TEXT_NAMES = (
    {"text"},
    {"message", "message text", "text message", "message body", "sms text", "sms body", "comment text", "full text"},
    {"body", "content", "msg", "messages", "texts", "tweet text", "short message", "v2"},
    {"teks", "pesan", "texto", "mensaje", "mensagem", "texte", "nachricht", "mesaj", "metin", "текст", "сообщение"},
    {"sms", "comment", "tweet", "post", "sentence"},
)
_LABEL_NAMES = ("label", "labels", "is spam", "spam", "class", "text type", "v1", "метка")
_POSSIBLE_LABEL_NAMES = ("target", "category", "type", "classification", "y")
_PROSE = re.compile(r"[^\W\d]\W*\s\W*[^\W\d]|[\u0e00-\u0eff\u3040-\u9fff]")  # Thai, Chinese and Japanese: no spaces
_MOSTLY = 0.6


def is_text_name(name: str, options: ReadOptions) -> bool:
    wanted = [{plain(options.text_column)}] if options.text_column else []
    return len(name) < 80 and any(plain(name) in rank for rank in (*wanted, *_TEXT_NAMES))


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise ReadError(f"the table has more than the limit of {MOST_COLUMNS:,} columns")


def last_name(name: str) -> str:
    """The plain name of a column, or of the field within it: `text` for `sms.Text`."""
    return plain(name).rpartition(".")[2]


def is_label_name(name: str) -> bool:
    return plain(name) in _LABEL_NAMES


def holds_label_words(values: Sequence[str]) -> bool:
    return share_among(values, WORDS) >= _MOSTLY


def sample_of(rows: pa.RecordBatch | pa.Table) -> Sample:
    """The columns that can be read as text, which lists and structures cannot."""
    sample = {}
    for name, column in zip(rows.schema.names, rows.slice(0, SAMPLE_ROWS).columns, strict=True):
        try:
            sample[name] = as_text(column).fill_null("").to_pylist()
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            continue
    return sample


def choose_text_column(sample: Sample, options: ReadOptions, notes: list[str]) -> str:
    if not sample:
        raise ReadError("no column holds plain text; each message must be a string, and in no list")
    if options.text_column:
        return named_column(sample, options.text_column, "--text-column")
    for spelling, rank in product((plain, last_name), _TEXT_NAMES):
        if len(named := [name for name in sample if spelling(name) in rank]) == 1:
            return named[0]
        if named:
            raise ReadError(f"columns {listing(named)} could each hold the messages; pick one with --text-column")
    others = {name: values for name, values in sample.items() if share_among(values, MEANS_SPAM) < _MOSTLY}
    others = {name: values for name, values in others.items() if not is_label_name(name)}
    with_letters = [name for name, values in others.items() if any(map(str.isalpha, "".join(values)))]
    prose = [name for name in with_letters if _is_prose(others[name])]
    if len(candidates := prose or (with_letters if len(sample) <= 2 else [])) != 1:
        raise ReadError(
            f"cannot tell which column holds the messages; pick one of {listing(sample)} with --text-column"
        )
    if len(sample) > 2:
        notes.append(guess_note(candidates[0]))
    return candidates[0]


def guess_note(text_column: str) -> str:
    return f"took the messages from column {text_column!r}; --text-column picks another"


def choose_label_column(sample: Sample, text_column: str, options: ReadOptions, *, has_header: bool) -> str | None:
    """None when no column looks like labels."""
    if options.label_column:
        return named_column(sample, options.label_column, "--label-column")
    sample = {name: values for name, values in sample.items() if name != text_column}
    spelled_out = [name for name, values in sample.items() if holds_label_words(values)]
    named = [name for known in _LABEL_NAMES for name in sample if plain(name) == known]
    possible = [name for name in sample if not has_header or plain(name) in _POSSIBLE_LABEL_NAMES]
    flags = [name for name in possible if share_among(sample[name], FLAGS) >= _MOSTLY]
    chosen_labels = [plain(label) for label in options.spam_labels or ()]
    holding_chosen = [name for name, values in sample.items() if share_among(values, chosen_labels)]
    for candidates in (named[:1], spelled_out, flags, holding_chosen, possible if len(sample) == 1 else []):
        if len(candidates) > 1:
            raise ReadError(f"columns {listing(candidates)} could each hold the labels; pick one with --label-column")
        if candidates:
            return candidates[0]
    return None


def listing(names: Sequence[str] | Sample, most: int = 12) -> str:
    shown = [repr(name[:40]) for name in list(names)[:most]]
    return ", ".join(shown) + (", ..." if len(names) > most else "")


def named_column(sample: Sample, wanted: str, flag: str) -> str:
    if wanted in sample:
        return wanted
    for name in sample:
        if plain(name) == plain(wanted):
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(sample):
        return list(sample)[int(wanted) - 1]
    raise ReadError(f"no column is called {wanted!r}; {flag} takes one of {listing(sample)}")


def _is_prose(values: Sequence[str]) -> bool:
    filled = [value for value in values if value.strip()]
    return sum(bool(_PROSE.search(value[:200])) for value in filled) >= len(filled) / 3
