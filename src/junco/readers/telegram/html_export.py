"""messages.html and the pages after it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from selectolax.lexbor import LexborHTMLParser, LexborNode

from junco.readers.limits import MOST_DOCUMENT_BYTES, megabytes
from junco.readers.source import ReadError, blaming
from junco.readers.streams import TextFile
from junco.readers.telegram.content import valid_blocks
from junco.readers.telegram.message import DELETED, MADE_UP_ID, Chat, Entries, Message
from junco.text.joining import whole_text

Nodes = dict[str, list[LexborNode]]

_TIME = re.compile(r"(\d\d)\.(\d\d)\.(\d{4}) (\d\d:\d\d:\d\d)")
_VIA_BOT = re.compile(r"\svia @\w+$")
# The dates drawn between messages count down from -1. Ids from before a supergroup are near -1,000,000,000.
_DATE_LINE = re.compile(r"message-\d{1,5}")
_CARDS = ", ".join(
    f".media_{kind} > .body > .{row}"
    for kind in ("contact", "venue", "game", "invoice")
    for row in ("title", "description")
)
# One search of a page for all of these is faster than a search of each message for each.
_WANTED = f""".history > .message, .body > .date, .body > .from_name, .forwarded.body, .body > .text,
    .media_poll > .question, .media_poll > .answer, {_CARDS}, .media_contact .status,
    .bot_button, .text a[href], .media_poll a[href], .bot_button a[href]"""


def is_html_export(file: TextFile) -> bool:
    return bool(LexborHTMLParser(file.sample).css_first(".page_body.chat_page"))


def read_html_export(pages: Sequence[TextFile], notes: list[str]) -> Entries:
    previous, named = None, {page.path.name.partition(".html")[0] + ".html" for page in pages}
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
            for position, (node, classes, within) in enumerate(_entries(page), 1):
                if "default" in classes:
                    try:
                        previous = _message(node, within, previous if "joined" in classes else None)
                    except ValueError:
                        raise ReadError(f"entry {position:,} is not a Telegram message") from None
                    yield chat, previous, done / len(pages)
                elif not _DATE_LINE.fullmatch(node.id or ""):
                    yield chat, None, done / len(pages)


def _parse(file: TextFile, notes: list[str]) -> LexborHTMLParser:
    content = bytearray()
    for block, _ in valid_blocks(file, notes):
        content += block
        if len(content) > MOST_DOCUMENT_BYTES:
            raise ReadError(f"the page is larger than the limit of {megabytes(MOST_DOCUMENT_BYTES)}")
    page = LexborHTMLParser(content.decode())
    if b"</html>" not in content[-4096:]:
        raise ReadError("the page is cut short; export the chat again")
    if not page.css_first(".chat_page .history"):
        raise ReadError("this page is not part of a Telegram export")
    for line_break in page.css("br"):
        line_break.replace_with("\n")
    return page


def _entries(page: LexborHTMLParser) -> list[tuple[LexborNode, list[str], Nodes]]:
    """Each entry with its classes, and what is wanted within it, by role."""
    entries: list[tuple[LexborNode, list[str], Nodes]] = []
    within: Nodes = defaultdict(list)
    for node in page.css(_WANTED):
        classes = (node.attrs.get("class") or "").split()
        if "message" in classes:
            within = defaultdict(list)
            entries.append((node, classes, within))
        elif node.tag == "a":
            within["link"].append(node)
        elif "from_name" in classes:
            within["origin" if "forwarded" in within else "sender"].append(node)
        else:
            within[next((role for role in ("date", "text", "forwarded") if role in classes), "attached")].append(node)
    return entries


def _message(node: LexborNode, within: Nodes, joined_to: Message | None) -> Message:
    number = int((node.id or "").removeprefix("message"))
    if number.bit_length() > 63:
        raise ValueError(number)
    time = None
    if within["date"] and (written := _TIME.match(within["date"][0].attrs.get("title") or "")):
        time = datetime.fromisoformat("{2}-{1}-{0}T{3}".format(*written.groups()))

    sender, sender_id = _name(within["sender"]), None
    if sender is None and joined_to:
        sender, sender_id = joined_to.sender, joined_to.sender_id
    elif sender in (DELETED, ""):  # All deleted accounts have this name, and only joined messages share an author.
        sender, sender_id = DELETED, f"{MADE_UP_ID}{number}"
    origin = None
    if within["forwarded"]:
        origin = _name(within["origin"]) or (joined_to.forwarded_from if joined_to else None)

    parts = [*(part.text() for part in within["text"]), *map(_attached_text, within["attached"])]
    links = [(link.text(), link.attrs.get("href") or "") for link in within["link"]]
    return Message(number, time, sender, sender_id, origin, joined_to is not None, whole_text(parts, links))


def _name(nodes: list[LexborNode]) -> str | None:
    return _VIA_BOT.sub("", nodes[0].text(deep=False).strip()).rstrip() if nodes else None


def _attached_text(part: LexborNode) -> str:
    if part.attrs.get("class") != "answer":
        return part.text().strip().removesuffix("- vCard")
    words = (
        node.text()
        for node in part.iter(include_text=True)
        if node.tag == "-text" or node.attrs.get("class") != "details"
    )
    return "".join(words).strip().removeprefix("- ")
