"""Messages as words, for the methods that count them. Spelling is kept, since slang is what tells groups apart."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from junco.errors import JuncoError

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[\p{{L}}\p{{N}}--{_UNSPACED}]"
_WORD = rf"{_LETTER}[\p{{M}}{_LETTER}]+|{_UNSPACED}\p{{M}}*"
_EMOJI = r"\p{Regional_Indicator}{2}|\p{Extended_Pictographic}"
_LONGEST_PHRASE = 5
_SLICE_BYTES = 1 << 20  # counting takes many times the memory of the text
_INVISIBLE = r"[\p{Cf}\p{Variation_Selector}]"


class Counts(NamedTuple):
    terms: list[str]
    matrix: Any
    """Sparse, with a row a message and a column a term."""


@dataclass(frozen=True)
class Tokenizer:
    """Words are runs of two or more letters or digits, in lower case.

    In scripts without spaces they are characters and pairs of characters.

    >>> Tokenizer(phrases=2, emoji=True).count(["Buy a CVV 💳, buy!"]).terms
    ['buy', 'buy cvv', 'cvv', 'cvv 💳', '💳', '💳 buy']
    """

    english_only: bool = False
    """Keep only the letters a to z."""
    phrases: int = 1
    """Also count runs of up to this many words."""
    emoji: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.phrases, int | np.integer) or not 1 <= self.phrases <= _LONGEST_PHRASE:
            raise JuncoError(f"phrases can be 1 to {_LONGEST_PHRASE} words long, not {self.phrases}")

    def words(self, texts: Iterable[str]) -> pl.Series:
        """A list of words for each message."""
        column = _column(texts)
        if not self.english_only:
            column = column.str.replace_all(_INVISIBLE, "").str.normalize("NFKC")
        pattern = "[a-z]{2,}" if self.english_only else _WORD
        return column.str.to_lowercase().str.extract_all(f"{pattern}|{_EMOJI}" if self.emoji else pattern)

    def count(self, texts: Iterable[str], terms: list[str] | None = None) -> Counts:
        """Count the given terms, or all that occur, in code point order."""
        from scipy.sparse import csr_matrix, vstack

        given = None if terms is None else _numbered(pl.Series(terms, dtype=pl.String))
        parts, vocabularies = [], []
        for part in _slices(_column(texts)):
            found = self._occurrences(part)
            vocabularies.append(_numbered(found["term"].unique()) if given is None else given)
            found = found.join(vocabularies[-1], "term")
            cells = found["row"].to_numpy(), found["column"].to_numpy()
            parts.append(csr_matrix((np.ones(len(found)), cells), shape=(len(part), len(vocabularies[-1]))))
        if terms is None:
            used = pl.concat(each["term"] for each in vocabularies)
            terms, columns = used.unique().sort().to_list(), used.rank("dense").to_numpy() - 1
            for number, own in enumerate(np.split(columns, np.cumsum([*map(len, vocabularies)])[:-1])):
                each = parts[number]
                parts[number] = csr_matrix((each.data, own[each.indices], each.indptr), (each.shape[0], len(terms)))
                parts[number].sort_indices()
        return Counts(terms, vstack(parts, format="csr"))

    def _occurrences(self, texts: pl.Series) -> pl.DataFrame:
        """The `row` and the `term` of each."""
        messages = self.words(texts).to_frame("term").with_row_index("row")
        words = messages.filter(pl.col("term").list.len() > 0).explode("term")
        word = pl.col("term")

        def runs(length: int, glue: str, *conditions: pl.Expr) -> pl.DataFrame:
            run = pl.concat_str([word.shift(-step) for step in range(length)], separator=glue)
            fits = pl.all_horizontal(pl.col("row").shift(1 - length) == pl.col("row"), *conditions)
            return words.select("row", term=pl.when(fits).then(run)).drop_nulls()

        is_unspaced = word.str.contains(f"^{_UNSPACED}")
        phrases = [runs(length, " ") for length in range(2, self.phrases + 1)]
        return pl.concat([words, runs(2, "", is_unspaced, is_unspaced.shift(-1)), *phrases])


def _column(texts: Iterable[str]) -> pl.Series:
    return texts if isinstance(texts, pl.Series) else pl.Series(list(texts), dtype=pl.String)


def _slices(texts: pl.Series) -> Iterator[pl.Series]:
    stretch = texts.str.len_bytes().to_numpy().cumsum() // _SLICE_BYTES
    for start, end in pairwise([0, *np.flatnonzero(np.diff(stretch)) + 1, len(texts)]):
        yield texts[start:end]


def _numbered(terms: pl.Series) -> pl.DataFrame:
    return terms.to_frame("term").with_row_index("column")
