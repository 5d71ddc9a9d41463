"""How the bot reaches Telegram. It is all in the environment, which keeps the token out of the list of processes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from junco.errors import JuncoError

WEBHOOK_PATH = "/telegram/webhook"


@dataclass(frozen=True)
class Options:
    token: str = field(repr=False)
    address: str
    webhook: str | None = None
    secret: str | None = field(default=None, repr=False)

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "Options | None":
        token, address, webhook, secret = (
            environment.get(f"JUNCO_TELEGRAM_{name}", "").strip() for name in ("TOKEN", "API", "WEBHOOK", "SECRET")
        )
        if not token:
            return None
        if address and not re.match(r"https?://[^/\s]", address):
            raise JuncoError("JUNCO_TELEGRAM_API must start with https:// or http://")
        if webhook and not re.match(r"https?://[^/\s]" if address else r"https://[^/\s]", webhook):
            raise JuncoError(
                "JUNCO_TELEGRAM_WEBHOOK must be this service's public address, as in https://junco.example"
            )
        if not re.fullmatch(r"([A-Za-z0-9_-]{16,256})?", secret):
            raise JuncoError("JUNCO_TELEGRAM_SECRET must be 16 to 256 letters, digits, hyphens and underscores")
        webhook = webhook and webhook.rstrip("/").removesuffix(WEBHOOK_PATH) + WEBHOOK_PATH
        return cls(token, address or "https://api.telegram.org", webhook or None, secret or None)
