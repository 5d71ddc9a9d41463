"""A chat's settings."""

from typing import Annotated, Any, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct, inspect

from junco.errors import JuncoError

HOUR, DAY = 3600, 86400

Threshold: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
Days: TypeAlias = Annotated[int, Meta(ge=1, le=365)]
Removals: TypeAlias = Annotated[int, Meta(ge=0, le=100)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    profile: Literal["chat", "gateway"] = "chat"
    watch_only: bool = False
    review_above: Threshold | None = None  # None leaves it to the model
    block_above: Threshold | None = None
    allow_promotions: bool = False
    keep_allowed: bool = False
    keep_days: Days = 30
    keep_decided_days: Days = 180  # longer, as the chat's model learns from these
    memory_hours: Annotated[int, Meta(ge=0, le=720)] = 24
    retrain_hours: Annotated[int, Meta(ge=0, le=8760)] = 24  # 0 is never
    # The Telegram bot's. A sender is muted or banned after so many removals in a week; 0 is never.
    mute_after: Removals = 3
    ban_after: Removals = 5
    mute_hours: Annotated[int, Meta(ge=1, le=8760)] = 24
    notices: bool = True

    def changed(self, changes: dict[str, Any]) -> "Settings":
        """Values may be given as text, as from a form.

        >>> Settings().changed({"keep_days": "7"}).keep_days
        7
        """
        settings = msgspec.structs.replace(self, **{name: _read(name, value) for name, value in changes.items()})
        if settings.block_above is not None and (settings.review_above or 0) > settings.block_above:
            raise JuncoError("review_above must not be higher than block_above")
        return settings


_KINDS = {field.name: field.type for field in msgspec.structs.fields(Settings)}


def _read(name: str, value: Any) -> Any:
    if name not in _KINDS:
        raise JuncoError(f"there is no setting {name}; there are {', '.join(_KINDS)}")
    try:
        return msgspec.convert(value, _KINDS[name], strict=False)
    except msgspec.ValidationError as error:
        match inspect.type_info(_KINDS[name]):
            case inspect.IntType(ge=least, le=most):
                wanted = f"a whole number from {least} to {most}"
            case inspect.LiteralType(values=choices):
                wanted = " or ".join(map(str, choices))
            case inspect.BoolType():
                wanted = "true or false"
            case _:
                wanted = "a number from 0 to 1"
        raise JuncoError(f"{name} must be {wanted}") from error
