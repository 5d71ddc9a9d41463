"""Honest messages that are not prose: lists of figures, keys, addresses and tables, made up by rule.

The sources hold few of them, so a model would take every long run of digits or of random letters for spam. Lists
of phone numbers, prices and handles are left out: learning those as ham loses the spam that has just one.
"""

import base64
import string
from collections.abc import Callable
from random import Random

import polars as pl

_COUNT = 2000
_SEPARATORS = [" ", ", ", "\n", "\n", "; ", "\t", " | "]


def _value_maker(random: Random, words: list[str]) -> Callable[[], str]:
    def digits(count: int) -> str:
        return "".join(random.choices(string.digits, k=count))

    def token(alphabet: str) -> str:
        return "".join(random.choices(alphabet, k=length))

    size, length = random.randint(1, 7), random.choice([8, 12, 16, 32, 40, 64])
    return random.choice(
        [
            lambda: digits(size),
            lambda: f"{digits(random.randint(1, 3))}.{digits(size)}",
            lambda: ".".join(str(random.randrange(256)) for _ in range(3 + size % 2)),
            lambda: ":/-"[size % 3].join(digits(2) for _ in range(2 + size % 2)),
            lambda: token("0123456789abcdef"),
            lambda: token(string.ascii_letters + string.digits),
            lambda: f"{random.choice(words)} {digits(random.randint(1, size))}",
            lambda: f"{random.choice(words)}: {digits(size)}",
            lambda: f"{random.choice(words)}_{random.choice(words)}={digits(random.randint(1, size))}",
        ]
    )


def _paste(random: Random, talk: list[str]) -> str:
    """`talk` is honest chat, which lends its words and sometimes an opening line."""
    if random.random() < 0.25:
        body = base64.b64encode(random.randbytes(random.randint(60, 900))).decode()
    else:
        words = [word for word in " ".join(random.choices(talk, k=8)).split() if word.isalpha()] or ["total"]
        value = _value_maker(random, words)
        body = random.choice(_SEPARATORS).join(value() for _ in range(int(2 ** random.uniform(2.4, 5.5))))
    return f"{random.choice(talk)}\n{body}" if random.random() < 0.5 else body


def with_pastes(rows: pl.DataFrame) -> pl.DataFrame:
    talk, random = rows.filter(~pl.col("spam"), pl.col("text").str.len_chars() < 60)["text"].to_list(), Random(0)
    pastes = pl.DataFrame({"text": [_paste(random, talk) for _ in range(_COUNT)], "spam": False, "weight": 0.5})
    return pl.concat([rows, pastes], how="diagonal")
