"""aiogram, with replies left as plain data and errors that do not hold the token."""

import sys
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from junco.errors import JuncoError
from junco.output import printable
from junco.telegram.errors import BadToken, Later, Refused

_PATIENCE = 10  # seconds


def _import_aiogram_lazily() -> None:
    """aiogram builds a validator for each of its types on import, which takes 100 MB. Build only those in use."""
    build = vars(BaseModel)["model_rebuild"]
    setattr(BaseModel, "model_rebuild", classmethod(lambda *_, **__: None))  # noqa: B010
    try:
        from aiogram import types
        from aiogram.client.context_controller import BotContextController
        from aiogram.client.default import Default
    finally:
        setattr(BaseModel, "model_rebuild", build)  # noqa: B010
    names = {"_types_namespace": vars(types) | {"Default": Default}}
    on_first_use = classmethod(lambda model, **options: build.__func__(model, **options | names))
    setattr(BotContextController, "model_rebuild", on_first_use)  # noqa: B010


if not TYPE_CHECKING and "aiogram" not in sys.modules:
    _import_aiogram_lazily()

from aiogram import Bot, exceptions, methods  # noqa: E402
from aiogram.client.session.aiohttp import AiohttpSession  # noqa: E402
from aiogram.client.telegram import TelegramAPIServer  # noqa: E402
from aiogram.utils.token import TokenValidationError  # noqa: E402


class _Plain(methods.TelegramMethod[Any]):
    __returning__ = Any
    __api_method__ = ""


class _Session(AiohttpSession):
    """One kind of content that aiogram does not know yet would otherwise fail every update that came with it."""

    def check_response(self, bot: Bot, method: Any, status_code: int, content: str) -> methods.Response[Any]:
        if status_code >= 500:
            raise Later(f"Telegram answered {status_code}")
        return super().check_response(bot, _Plain(), status_code, content)


class Client:
    def __init__(self, token: str, address: str) -> None:
        session = _Session(api=TelegramAPIServer.from_base(address), timeout=_PATIENCE)
        try:
            self._bot = Bot(token, session)
        except TokenValidationError:
            raise JuncoError("JUNCO_TELEGRAM_TOKEN is not a bot's token, which looks like 123456:ABC-def") from None
        self.id = self._bot.id
        self._secret = token.partition(":")[2]

    async def __call__(self, method: str, /, **arguments: Any) -> Any:
        """Call one of `aiogram.Bot`'s methods."""
        try:
            return await getattr(self._bot, method)(**arguments)
        except exceptions.TelegramRetryAfter as error:
            failure: Exception = Later(f"Telegram asks for a pause of {error.retry_after} s", error.retry_after)
        except exceptions.TelegramMigrateToChat as error:
            failure = Refused("the group has become a supergroup", error.migrate_to_chat_id)
        except (exceptions.TelegramBadRequest, exceptions.TelegramForbiddenError) as error:
            failure = Refused(self._safe(error.message))
        except (exceptions.TelegramUnauthorizedError, exceptions.TelegramNotFound):
            failure = BadToken("Telegram does not accept JUNCO_TELEGRAM_TOKEN")
        except exceptions.TelegramConflictError:
            failure = Later("another program uses JUNCO_TELEGRAM_TOKEN and takes some of the updates, so stop it")
        except (exceptions.TelegramAPIError, exceptions.ClientDecodeError) as error:
            failure = Later(self._safe(error.message))
        except (OSError, UnicodeError) as error:
            failure = Later(type(error).__name__)
        raise failure  # outside the handlers, so that no traceback shows the first error and its URL

    async def close(self) -> None:
        await self._bot.session.close()

    def _safe(self, cause: str | None) -> str:
        return printable(str(cause).replace(self._secret, "TOKEN"))[:300]
