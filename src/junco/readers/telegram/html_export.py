"""messages.html and the pages after it."""

import re
from collections.abc import Sequence
from datetime import datetime

from selectolax.lexbor import LexborHTMLParser, LexborNode

from junco.readers.source import ReadError, blaming
from junco.readers.streams import TextFile
from junco.readers.telegram.content import valid_blocks
from junco.readers.telegram.message import DELETED, Chat, Entries, Message
from junco.text.joining import whole_text

_TIME = re.compile(r"(\d\d)\.(\d\d)\.(\d{4}) (\d\d):(\d\d):(\d\d)")
_VIA_BOT = re.compile(r"\s+via @\w+$")
# The dates drawn between messages count down from -1. Ids from before a supergroup are near -1,000,000,000.
_DATE_LINE = re.compile(r"message-\d{1,5}")
_PARTS = ".body > .text, .media_poll > .question, .media_poll > .answer, .bot_button"


def is_html_export(file: TextFile) -> bool:
    return bool(LexborHTMLParser(file.sample).css_first(".page_body.chat_page"))


def read_html_export(pages: Sequence[TextFile], notes: list[str]) -> Entries:
    previous, named = None, {page.path.name.removesuffix(".gz") for page in pages}
    for done, file in enumerate(pages, 1):
        with blaming(file.path):
            page = _parse(file, notes)
            title = page.css_first(".page_header .text")
            chat = Chat((title.text().strip() if title else "") or file.path.resolve().parent.name)
            for link in page.css("a.pagination"):
                if (other := link.attributes.get("href") or "") not in named and "/" not in other:
                    named.add(other)
                    is_there = (file.path.parent / other).is_file()
                    fix = "name the folder to read every page" if is_there else "that page is missing"
                    notes.append(f"{file.path.name} of {chat.name!r} links to {other}; {fix}")
            for position, node in enumerate(page.css(".history > .message"), 1):
                classes = (node.attributes["class"] or "").split()
                if "default" in classes:
                    try:
                        previous = _message(node, previous if "joined" in classes else None)
                    except ValueError:
                        raise ReadError(f"entry {position:,} is not a Telegram message") from None
                    yield chat, previous, done / len(pages)
                elif not _DATE_LINE.fullmatch(node.id or ""):
                    yield chat, None, done / len(pages)


def _parse(file: TextFile, notes: list[str]) -> LexborHTMLParser:
    content = b"".join(block for block, _ in valid_blocks(file, notes))
    page = LexborHTMLParser(content.decode())
    if b"</html>" not in content[-4096:]:
        raise ReadError("the page is cut short; export the chat again")
    if not page.css_first(".chat_page .history"):
        raise ReadError("this page is not part of a Telegram export")
    for line_break in page.css("br"):
        line_break.replace_with("\n")
    return page


def _message(node: LexborNode, joined_to: Message | None) -> Message:
    number = int((node.id or "").removeprefix("message"))
    if number.bit_length() > 63:
        raise ValueError(number)
    date = node.css_first(".body > .date")
    time = None
    if date and (written := _TIME.match(date.attributes.get("title") or "")):
        day, month, year, hour, minute, second = map(int, written.groups())
        time = datetime(year, month, day, hour, minute, second)

    sender = _name(node.css_first(".body:not(.forwarded) > .from_name"))
    if sender is None and joined_to:
        sender = joined_to.sender
    elif sender in (DELETED, ""):  # All deleted accounts have this name, and only joined messages share an author.
        sender = f"{DELETED} (message {number})"
    origin = None
    if node.css_first(".forwarded.body"):
        origin = _name(node.css_first(".forwarded > .from_name")) or (joined_to.forwarded_from if joined_to else None)

    parts = node.css(_PARTS)
    parts.sort(key=lambda part: part.attributes["class"] != "text")  # a poll is drawn above the text
    links = [(link.text(), link.attributes["href"] or "") for part in parts for link in part.css("a[href]")]
    return Message(number, time, sender, None, origin, joined_to is not None, whole_text(map(_text, parts), links))


def _name(node: LexborNode | None) -> str | None:
    return None if node is None else _VIA_BOT.sub("", node.text(deep=False).strip())


def _text(part: LexborNode) -> str:
    if part.attributes["class"] != "answer":
        return part.text()
    for votes in part.css(".details"):
        votes.decompose()
    return part.text().strip().removeprefix("- ")
