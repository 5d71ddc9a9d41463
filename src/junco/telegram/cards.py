"""Cards show moderators the cases of one group. Cases that pile up share a card, and near-duplicates an entry."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from junco.moderation.database import take_ids
from junco.moderation.items import MOST_AT_ONCE, Item, grouped, item_of
from junco.moderation.schema import items
from junco.output import printable
from junco.telegram.groups import Group
from junco.telegram.outbox import clip, markup, units
from junco.telegram.penalties import CASES, ITS_POST, Case
from junco.telegram.posts import BY_NAME
from junco.telegram.schema import cards, cases, posts

_ENTRIES_A_PAGE = 4
_TURNS = ("Back", -1), ("Next", 1)
_ROOM = 3700  # UTF-16 units, for a page's entries

# A card waits for the deletion that it tells of.
UNSHOWN = cases.c.card.is_(None) & ~sa.exists().where(ITS_POST, posts.c.fate == "doomed")


class _Part(NamedTuple):
    text: str
    style: str | None = None  # others' words are code, in which Telegram makes no links, mentions or commands


def standing(case: Case) -> tuple[Any, ...]:
    """One button decides the cases of an entry for as long as this is the same for them."""
    return case.entry, case.state, case.label, case.guilty, case.sentence


def open_card(connection: sa.Connection, group: Group, place: int, thread: int | None) -> int:
    """Put the group's new cases on one: first appeals, then all else that needs a decision."""
    new = sa.select(items).join(cases, cases.c.item == items.c.id).where(cases.c.chat == group.chat, UNSHOWN)
    order = items.c.appealed_at.is_(None), items.c.state != "open", items.c.id
    entries: defaultdict[Any, list[int]] = defaultdict(list)
    found = [item_of(row) for row in connection.execute(new.order_by(*order).limit(MOST_AT_ONCE))]
    likeness = {item.id: number for number, alike in enumerate(grouped(found)) for item in alike}
    for item in found:
        entries[likeness[item.id], item.state, item.action, item.cause].append(item.id)
    card = take_ids(connection, "card")[0]
    values = {"id": card, "chat": group.chat, "place": place, "thread": thread, "stale_since": time.time()}
    connection.execute(cards.insert().values(**values, page=0, changes=0))
    rows = [{"id": item, "number": number} for number, ids in enumerate(entries.values()) for item in ids]
    if rows:
        placing = cases.update().where(cases.c.item == sa.bindparam("id"))
        connection.execute(placing.values(card=card, entry=sa.bindparam("number")), rows)
    return card


def draw(connection: sa.Connection, group: Group, card: sa.Row[Any]) -> dict[str, Any]:
    """The arguments that send or edit it."""
    query = CASES.add_columns(posts.c.fate).outerjoin(posts, ITS_POST).where(cases.c.card == card.id)
    shown = connection.execute(query.order_by(cases.c.entry, cases.c.item)).all()
    by_standing = defaultdict(list)
    for case in shown:
        by_standing[standing(case)].append(case)
    entries = list(by_standing.values())
    pages = max(1, -(-len(entries) // _ENTRIES_A_PAGE))
    page = card.page % pages
    on_page = entries[page * _ENTRIES_A_PAGE :][:_ENTRIES_A_PAGE]
    parts, keyboard = [_Part(clip(group.title, 128), "code")], []
    if len(entries) != 1:
        counts = Counter("to review" if case.state == "open" else _fate(case) or "left" for case in shown)
        summary = ", ".join(f"{count} {what}" for what, count in counts.items())
        parts.append(_Part(f": {summary or 'what was on this card is on a later one, or was erased'}"))
    rows = connection.execute(sa.select(items).where(items.c.id.in_([entry[0].item for entry in on_page])))
    leaders = {row.id: item_of(row) for row in rows}
    for number, entry in enumerate(on_page, page * _ENTRIES_A_PAGE + 1):
        prefix = f"{number}. " if len(entries) > 1 else ""
        parts += _entry(prefix, entry, leaders[entry[0].item], _ROOM // len(on_page))
        keyboard.append([(prefix + label, f"{verb}:{entry[0].item}") for label, verb in _choices(entry)])
    if pages > 1:
        parts.append(_Part(f"\n\nPage {page + 1} of {pages}"))
        keyboard.append([(label, f"page:{shown[0].item}:{(page + step) % pages}") for label, step in _TURNS])
    entities, offset = [], 0
    for text, style in parts:
        entities += [{"type": style, "offset": offset, "length": units(text)}] if style and text else []
        offset += units(text)
    return {"text": "".join(part.text for part in parts), "entities": entities, "reply_markup": markup(keyboard)}


def _choices(entry: Sequence[Case]) -> list[tuple[str, str]]:
    case = entry[0]
    if case.state == "open" and case.sentence:  # an appeal against an order, whose text may be harmless
        return [("Keep", "keep"), ("Undo", "undo")]
    if case.state == "open" or not (case.guilty or case.label):
        return [("Spam", "spam"), ("Not spam", "ham")]
    if case.label == "ham":
        return [("Reopen", "reopen")]
    free = len({each.sender for each in entry} - {None, *(each.sender for each in entry if each.banned_at)})
    ban = [("Ban" if free == 1 else f"Ban all {free}", "ban")] * bool(free)
    return [*[("Spam", "spam")] * (case.label is None), ("Undo", "undo"), *ban]


def _fate(case: Case) -> str | None:
    if case.repost == "done":
        return "reposted"
    return {"doomed": "being deleted", "gone": "deleted", "stuck": "could not be deleted"}.get(case.fate)


def _entry(prefix: str, entry: Sequence[Case], item: Item, room: int) -> list[_Part]:
    case, senders = entry[0], len({each.sender for each in entry})
    if case.state == "decided":
        verdict = "Spam" if case.label == "spam" else "Not spam"
    elif case.state == "open" and item.appealed_at:
        verdict = "Appeal"
    elif item.action == "block" and not item.enforced and not case.guilty:
        verdict = "Would be deleted"
    else:
        verdict = "Review" if case.state == "open" else "Removed by a moderator" if case.sentence else "Blocked"
    notes = [
        *dict.fromkeys(map(_fate, entry)),
        "warned" if case.sentence == "warn" else None,
        "banned" if any(each.banned_at for each in entry) else None,
        "muted" if any((each.muted_until or 0) > time.time() for each in entry) else None,
        next((clip(each.trouble, 80) for each in entry if each.trouble), None),
        f"{item.score:.0%} {item.kind or 'spam'}",
        BY_NAME if case.by_name else item.cause,
    ]
    parts = [_Part("\n\n"), _Part(prefix + verdict, "bold"), _Part(clip(f": {', '.join(filter(None, notes))}", 220))]
    if item.decided_by:
        parts += [_Part("\nDecided by "), _Part(clip(item.decided_by, 80), "code")]
    others = f" and {senders - 1} more" if senders > 1 else ""
    copies = f", {len(entry)} messages" if len(entry) > 1 else ""
    parts += [_Part("\nFrom "), _Part(clip(case.name, 64), "code"), _Part(f" ({case.sender}){others}{copies}")]
    if item.reasons:
        reasons = " | ".join(printable(reason.text) for reason in item.reasons[:3])
        parts += [_Part("\nBecause of "), _Part(clip(reasons, 90), "code")]
    if case.fate is None and str(case.place).startswith("-100"):
        parts.append(_Part(f"\nhttps://t.me/c/{str(case.place)[4:]}/{case.message}"))
    if case.plea:
        parts += [_Part("\nThey say: "), _Part(clip(case.plea, room // 7), "code")]
    whole = "\n".join(map(printable, (item.text or "(no text)").split("\n")))
    text = clip(whole, room - sum(units(part.text) for part in parts) - 2)
    return [*parts, _Part("\n"), _Part(text + "…" * (text != whole), "pre")]
