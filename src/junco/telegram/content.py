"""All the words and links that a Bot API message puts before its readers, as one text."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from junco.text.joining import whole_text
from junco.text.packing import MAX_CHARACTERS

Json: TypeAlias = dict[str, Any]
Links: TypeAlias = list[tuple[str, str]]  # labels and targets

_ATTACHED = (
    *("rich_message", "poll", "poll_option_added", "checklist", "checklist_tasks_added", "giveaway"),
    *(
        "giveaway_winners",
        "invoice",
        "game",
        "venue",
        "story",
        "reply_to_story",
        "link_preview_options",
        "reply_markup",
    ),
)
_WORDED = (
    *("title", "question", "summary", "text", "caption", "option_text", "description", "prize_description"),
    *("explanation", "credit", "expression", "address", "sender_user_name"),
)
# Other messages and other people, whom the sender does not answer for.
_NOT_THEIRS = ("poll_message", "checklist_message", "added_by_chat", "completed_by_chat")


def judged_text(message: Json) -> str:
    r"""What a reply answers or quotes in its own chat is left out.

    >>> link = {"type": "text_link", "offset": 3, "length": 4, "url": "https://b.example"}
    >>> judged_text({"chat": {"id": 1}, "text": "🎁 here", "entities": [link], "poll": {"question": "Win?"}})
    '🎁 here\nWin?\nhttps://b.example'
    """
    links: Links = []
    own = {name: message.get(name) for name in ("text", "entities", "caption", "caption_entities")}
    sources = [own, *map(message.get, _ATTACHED), message.get("forward_origin")]
    if contact := message.get("contact"):
        sources += [{"text": contact.get(name)} for name in ("first_name", "last_name", "phone_number")]
    external = message.get("external_reply")
    if external.get("chat", {}).get("id") != message["chat"]["id"] if external else "reply_to_message" not in message:
        sources += [message.get("quote"), external]
    parts = dict.fromkeys(_parts(sources, links))
    shown = "\n".join(parts)[:MAX_CHARACTERS]
    text = whole_text(parts, [link for link in links if link[1] not in shown])
    return text[:MAX_CHARACTERS].encode(errors="replace").decode()


def _parts(node: Any, links: Links) -> Iterator[str]:
    """By the names of fields and not by type, so that a kind of block that is added later is read too."""
    if isinstance(node, list):
        for each in node:
            yield from _parts(each, links)
    elif isinstance(node, dict):
        for name in _WORDED:
            if name in node and (words := _inline(node[name], links)):
                yield words
                entities = node.get(f"{name}_entities") or (node.get("entities") if name == "text" else None)
                links += [(_label(words, each), each["url"]) for each in entities or () if "url" in each]
        if isinstance(node.get("url"), str):
            links.append(("", node["url"]))
        for name, value in node.items():
            if name not in _WORDED and name not in _NOT_THEIRS and not name.endswith("entities"):
                yield from _parts(value, links)


def _inline(node: Any, links: Links) -> str:
    """Spans are joined without spaces, as a word may be split between them."""
    if isinstance(node, list):
        return "".join(_inline(each, links) for each in node)
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    words = "\n".join(_parts(node, links)) or node.get("alternative_text", "")
    return f" {words} " if "button" in node else words


def _label(text: str, entity: Json) -> str:
    start, end = 2 * entity["offset"], 2 * (entity["offset"] + entity["length"])
    return text.encode("utf-16-le", "surrogatepass")[start:end].decode("utf-16-le", "replace")
