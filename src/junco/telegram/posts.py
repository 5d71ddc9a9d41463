"""A message in a group, and who answers for it."""

from dataclasses import dataclass

from junco.moderation.messages import Bounded
from junco.moderation.settings import HOUR
from junco.output import printable
from junco.telegram.content import Json, judged_text

DELETABLE_SECONDS = 48 * HOUR - 60
BY_NAME = "the sender's name"
# What Telegram puts in `from` for an anonymous admin, the linked channel, and any other channel.
SHARED_IDS = _ANONYMOUS_ADMIN, _LINKED_CHANNEL, _ANY_CHANNEL = 1087968824, 777000, 136817688


@dataclass(frozen=True)
class Post:
    chat: str  # the group's name in the moderation core
    place: int  # Telegram's id of the group, which changes when it becomes a supergroup
    id: int
    time: float
    edited: float | None
    sender: str | None  # a user's id, or a channel's, which is negative
    name: str
    text: str
    thread: int | None
    album: str | None
    official: bool  # from an anonymous admin or the linked channel
    origin: int | None  # the channel that it was forwarded from
    giveaway: bool

    @classmethod
    def of(cls, chat: str, message: Json) -> "Post":
        place, user = message["chat"]["id"], message.get("from", {})
        channel = message.get("sender_chat")
        shared = user.get("id") in (*SHARED_IDS, None)
        author = channel or ({} if shared else user)
        official = channel["id"] == place if channel else user.get("id") in (_ANONYMOUS_ADMIN, _LINKED_CHANNEL)
        return cls(
            *(chat, place, message["message_id"], message["date"], message.get("edit_date")),
            *(str(author["id"]) if author else None, name_of(author), judged_text(message)),
            *(thread_of(message), message.get("media_group_id")),
            official=official or bool(message.get("is_automatic_forward")),
            origin=message.get("forward_origin", {}).get("chat", {}).get("id"),
            giveaway="giveaway" in message,
        )

    @property
    def reference(self) -> str:
        return f"{self.place}/{self.id}"

    def message(self, doubt: str | None = None, mercy: str | None = None) -> Bounded:
        return Bounded(self.text, self.reference, self.sender, self.chat, doubt, mercy)


def name_of(who: Json) -> str:
    """Of a user or a chat."""
    return printable(who.get("title") or f"{who.get('first_name', '')} {who.get('last_name', '')}".strip())


def actor_of(who: Json) -> str:
    """For the audit trail, where a name alone could be anyone's."""
    return f"{name_of(who)[:60]} ({who['id']})"


def thread_of(message: Json) -> int | None:
    return message.get("message_thread_id") if message.get("is_topic_message") else None


def answered(message: Json) -> Json | None:
    """The message that this one replies to. In a forum, one that replies to nothing seems to answer its topic."""
    target = message.get("reply_to_message")
    return (
        target
        if target and "forum_topic_created" not in target and target["message_id"] != thread_of(message)
        else None
    )


def command_of(message: Json, username: str) -> tuple[str, str]:
    """The command and the words after it, unless it is forwarded or meant for another bot.

    >>> command_of({"text": "/Set@our_bot ban_after 4"}, "Our_bot"), command_of({"text": "/ban@other_bot"}, "our_bot")
    (('set', 'ban_after 4'), ('', ''))
    """
    text = message.get("text", "")
    if not text.startswith("/") or "forward_origin" in message or message.get("is_automatic_forward"):
        return "", ""
    first, *rest = text.split(maxsplit=1)
    command, _, bot = first[1:].lower().partition("@")
    return (command, "".join(rest).strip()) if bot in ("", username.lower()) else ("", "")
