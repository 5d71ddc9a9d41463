"""A message with several parts is judged as one text."""

import re
from collections.abc import Iterable

_SCHEME = re.compile(r"(https?|tg|ton|tonsite|ftp)://", re.IGNORECASE)


def whole_text(parts: Iterable[str], links: Iterable[tuple[str, str]]) -> str:
    r"""A message's parts, a line each, and then the targets that its links' labels do not show.

    >>> whole_text(["Go here or a.example", ""], [("here", "https://b.example"), ("a.example", "http://a.example/")])
    'Go here or a.example\nhttps://b.example'
    """
    hidden = dict.fromkeys(
        target for label, target in links if _SCHEME.match(target) and _address(target) != _address(label)
    )
    text = "\n".join(filter(None, map(str.strip, (*parts, *hidden))))
    return text.replace("\u2028", "\n").replace("\u2029", "\n")  # as HTML exports have them


def _address(link: str) -> str:
    link = link.strip().casefold()
    return f"t.me/{link[1:]}" if link.startswith("@") else _SCHEME.sub("", link, count=1).rstrip("/")
