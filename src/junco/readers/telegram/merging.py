"""Which exports are of one chat, and which of their messages are repeats."""

from collections import defaultdict

from junco.readers.telegram.message import Chat, Message


class Merger:
    """Shared by all the exports that a command reads."""

    def __init__(self) -> None:
        self._exports = 0
        self._name_of_id: dict[str, str] = {}
        self._names: set[str] = set()
        self._first_export: dict[str, dict[int, int]] = defaultdict(dict)

    def add_export(self) -> int:
        self._exports += 1
        return self._exports

    def name(self, chat: Chat) -> str:
        """One name for a chat however it was renamed, and different names for namesakes. HTML has only the name."""
        if chat.id is None:
            return chat.name
        if chat.id not in self._name_of_id:
            is_taken = chat.name in self._names
            self._names.add(chat.name)
            self._name_of_id[chat.id] = f"{chat.name} ({chat.id})" if is_taken else chat.name
        return self._name_of_id[chat.id]

    def is_repeat(self, export: int, chat_name: str, message: Message) -> bool:
        if self._exports == 1:
            return False
        # The second within a quarter of an hour is the same in every time zone, and tells namesakes' messages apart.
        second = message.time.minute % 15 * 60 + message.time.second if message.time else 0
        return self._first_export[chat_name].setdefault(message.id * 900 + second, export) != export
