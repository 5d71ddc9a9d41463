"""Why a call to Telegram failed. No message here holds the token."""


class Later(Exception):
    """The same call may work later: after `seconds`, if Telegram has said so."""

    def __init__(self, cause: str, seconds: float = 0) -> None:
        super().__init__(cause)
        self.seconds = seconds


class BadToken(Later):
    pass


class Refused(Exception):
    """It will not work as it is. `moved_to` is the supergroup that its chat has become."""

    def __init__(self, cause: str, moved_to: int | None = None) -> None:
        super().__init__(cause)
        self.moved_to = moved_to
