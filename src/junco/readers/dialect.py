"""How a delimited file separates and quotes its fields."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from junco.readers.columns import SAMPLE_ROWS
from junco.readers.grid import Rows, filled, find_named_header, has_label_column
from junco.readers.limits import MOST_COLUMNS
from junco.readers.options import ReadOptions
from junco.readers.source import ReadError

ONE_COLUMN = "\x1f"
"""The separator of a file that has none."""
_SEPARATORS = "\t,;|"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]')

csv.field_size_limit(1 << 30)  # An overlong message is for the detector to refuse, in its own row.


class UnclosedQuoteError(Exception):
    """A field opens with a quote, and no quote ends it."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    quotes: bool = True
    padded: bool = False
    """A space follows each separator."""

    @property
    def glue(self) -> str:
        """What stood between the pieces of a text that was split by mistake."""
        return self.separator + " " * self.padded

    def read_row(self, line: str, following: Iterator[str]) -> tuple[list[str], int]:
        """The row that starts on `line`, and how many lines it takes up."""
        if not self.quotes or '"' not in line:
            return self._split(line), 1
        # The empty line makes a quote that is still open at the end of the file count as one that spans lines.
        lines = chain([line], following, [""])
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=self.padded, strict=True)
        try:
            return next(reader), reader.line_num
        except csv.Error:
            if reader.line_num > 1:
                raise UnclosedQuoteError from None
            return self._split_stray_quotes(line), 1

    def read_sample(self, sample: str) -> Iterator[tuple[list[str], int]]:
        """The rows up to the first unclosed quote, which the end of a sample may cause as well as a fault."""
        lines = (line[0] for line in _LINE.finditer(sample))
        for line in lines:
            try:
                yield self.read_row(line, lines)
            except UnclosedQuoteError:
                yield self._split(line), 1
                return

    def first_rows(self, sample: str) -> Rows:
        return [row[: MOST_COLUMNS + 1] for row, _ in islice(self.read_sample(sample), SAMPLE_ROWS)]

    def _split(self, line: str) -> list[str]:
        cells = line.rstrip("\r\n").split(self.separator)
        return [cell.lstrip(" ") for cell in cells] if self.padded else cells

    def _split_stray_quotes(self, line: str) -> list[str]:
        """Split a line such as `ham,"Hi" she said`: quotes that enclose no whole field are text."""
        separator = re.escape(self.separator)
        field = rf'(?:^|{separator})(?: *"((?:[^"]|"")*)" *(?={separator}|$)|([^{separator}]*))'
        return [quoted.replace('""', '"') or bare for quoted, bare in re.findall(field, line.rstrip("\r\n"))]


def find_dialect(sample: str, options: ReadOptions) -> Dialect:
    hint = _EXCEL_HINT.match(sample)
    if separator := options.separator or (hint and hint[1]):
        return _dialect_of(sample, _one_character(separator), options)
    dialects = [_dialect_of(sample, separator, options) for separator in _SEPARATORS if separator in sample]
    evidence = {dialect: _evidence(dialect.first_rows(sample), options) for dialect in dialects}
    single = _dialect_of(sample, ONE_COLUMN, options)
    best = max(dialects, key=evidence.__getitem__, default=single)
    named, labelled, regularity = evidence.get(best, (0, False, 0))
    if named or labelled or (regularity >= 0.8 and find_named_header(single.first_rows(sample), options) is None):
        return best
    return single


def is_table(sample: str, options: ReadOptions) -> bool:
    """Whether a file of no telling name is a table. Commas alone prove nothing: messages have them too."""
    dialect = find_dialect(sample, options)
    if dialect.separator == ONE_COLUMN:
        return False
    rows = dialect.first_rows(sample)
    named, labelled, regularity = _evidence(rows, options)
    has_identifiers = len(rows[0]) > 2 and all(map(str.isidentifier, rows[0]))
    return (
        labelled
        or (named > 0 and regularity >= 0.5)
        or ((dialect.separator == "\t" or (has_identifiers and len(rows) > 2)) and regularity >= 0.9)
    )


def _one_character(separator: str) -> str:
    separator = "\t" if separator in ("tab", r"\t") else separator
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise ReadError(f"--separator takes one ASCII character or the word tab, not {separator!r}")
    return separator


def _evidence(rows: Rows, options: ReadOptions) -> tuple[int, bool, float]:
    """How much the rows look like a table: the header's width, a column of labels, the share of equal widths."""
    header = find_named_header(rows, options)
    named = len(rows[header]) - 1 if header is not None else 0
    widths = Counter(len(row) for row in rows[header:] if filled(row))
    regularity = max((count for width, count in widths.items() if width > 1), default=0) / max(widths.total(), 1)
    return named, regularity > 0 and has_label_column(rows) and widths[1] <= widths.total() / 2, regularity


def _dialect_of(sample: str, separator: str, options: ReadOptions) -> Dialect:
    dialect = Dialect(separator)
    rows = dialect.first_rows(sample)
    header = find_named_header(rows, options)
    telling = rows if header is None else [rows[header]]
    spaced = [row[1].startswith(" ") for row in telling if len(row) > 1 and filled(row)]
    padded = sum(spaced) > 0.8 * len(spaced)
    quotes = options.quotes if options.quotes is not None else separator != "\t" or not _has_bare_quotes(sample)
    return replace(dialect, quotes=quotes, padded=padded and separator != "\t")


def _has_bare_quotes(sample: str) -> bool:
    """Whether tab-separated text uses quotes as ordinary characters, as the format first had it."""
    lines = [line for line in sample.replace("\r", "\n").split("\n") if line.strip()]
    if len({line.count("\t") for line in lines}) == 1 and "\t" in lines[0]:
        # Every line is a whole row, so a quote that does not close within its field encloses nothing.
        cells = (cell for line in lines if '"' in line for cell in line.split("\t") if cell.startswith('"'))
        return not all(re.fullmatch(r'"(?:[^"]|"")*"', cell) for cell in cells)
    try:
        for _ in csv.reader(lines, delimiter="\t", strict=True):
            pass
    except csv.Error as error:
        return "end of data" not in str(error)
    return False
