"""Named tokens, and the sessions that they open. Only hashes of either are stored."""

import logging
import secrets
import time
from hashlib import sha256
from typing import Literal, TypeAlias

import sqlalchemy as sa
from msgspec import Struct

from junco.errors import JuncoError
from junco.moderation.errors import Conflict, Forbidden, NotFound
from junco.moderation.messages import DEFAULT_CHAT
from junco.moderation.mirror import Change, Mirror
from junco.moderation.schema import sessions, tokens

Role: TypeAlias = Literal["check", "moderate", "admin"]

FIRST = "admin"
SESSION_SECONDS = 12 * 3600
SHORTEST_SAFE_TOKEN = 16
_MOST_GUESSES, _GUESSING_SECONDS = 100, 3600
_RANKS = {"check": 0, "moderate": 1, "admin": 2}

log = logging.getLogger("junco")


class Caller(Struct, frozen=True):
    name: str
    role: Role
    chat: str | None = None

    def require(self, role: Role) -> None:
        if _RANKS[self.role] < _RANKS[role]:
            raise Forbidden(f"this needs a token with the role {role}, and yours has {self.role}")

    def scope(self, chat: str | None) -> str | None:
        """The chat that a request is about, or None for all."""
        if chat and self.chat and chat != self.chat:
            raise Forbidden("this token is bound to another chat")
        return self.chat or chat or None

    def one_chat(self, chat: str | None) -> str:
        return self.scope(chat) or DEFAULT_CHAT


def _digest(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()  # tokens are random, so a slow hash would add nothing


class Access:
    def __init__(self, mirror: Mirror, admin_token: str | None) -> None:
        """`admin_token` takes the place of the first token, and is never stored."""
        self._mirror = mirror
        self._given = _digest(admin_token) if admin_token else None
        self._is_guessable = 0 < len(admin_token or "") < SHORTEST_SAFE_TOKEN
        self._guesses: set[str] = set()  # digests, so that one client with a stale token counts once
        self._guesses_end = 0.0

    def first_token(self) -> str | None:
        """A new admin token, if there is none yet."""
        if self._given:
            return None
        with self._mirror.changing() as change:
            if change.connection.scalar(sa.select(tokens.c.name).where(tokens.c.role == "admin")):
                return None
            return _create(change, Caller(FIRST, "admin"), "junco")

    def caller(self, token: str) -> Caller | None:
        digest = _digest(token)
        if self._is_guessable and digest not in self._mirror.tokens and not self._may_guess(digest):
            return None
        return self._by_digest(digest)

    def callers(self) -> list[Caller]:
        return sorted(filter(None, map(self._by_digest, self._digests())), key=lambda caller: caller.name)

    def create(self, caller: Caller, actor: str) -> str:
        if caller.role == "admin" and caller.chat:
            raise JuncoError("an admin token cannot be bound to a chat; use the role moderate")
        with self._mirror.changing() as change:
            taken = change.connection.scalar(sa.select(tokens.c.name).where(tokens.c.name == caller.name))
            if taken or caller.name == FIRST:
                raise Conflict("that name is taken")
            return _create(change, caller, actor)

    def revoke(self, name: str, actor: str) -> None:
        if name == FIRST and self._given:
            raise Conflict("this token is set by JUNCO_TOKEN; change it there")
        with self._mirror.changing() as change:
            if not change.connection.execute(tokens.delete().where(tokens.c.name == name)).rowcount:
                raise NotFound("there is no token of that name")
            change.log(None, actor, f"revoked token {name}")

    def open_session(self, token: str) -> str:
        secret = secrets.token_urlsafe(32)
        with self._mirror.database.write() as connection:
            proof = _digest(secret + _digest(token))
            connection.execute(sessions.insert().values(proof=proof, expires=time.time() + SESSION_SECONDS))
        return secret

    def session_caller(self, secret: str) -> Caller | None:
        """A session is tied to its token's hash, and so ends with the token."""
        proofs = self._proofs(secret)
        live = sa.select(sessions.c.proof).where(sessions.c.proof.in_(proofs), sessions.c.expires > time.time())
        with self._mirror.database.read() as connection:
            proof = connection.scalar(live)
        return self._by_digest(proofs[proof]) if proof else None

    def close_session(self, secret: str) -> None:
        with self._mirror.database.write() as connection:
            connection.execute(sessions.delete().where(sessions.c.proof.in_(self._proofs(secret))))

    def _may_guess(self, digest: str) -> bool:
        """Past the limit the right guess is refused too, or the limit would stop no one."""
        if time.monotonic() > self._guesses_end:
            self._guesses, self._guesses_end = set(), time.monotonic() + _GUESSING_SECONDS
        if len(self._guesses) >= _MOST_GUESSES:
            return False
        if digest != self._given:
            self._guesses.add(digest)
            if len(self._guesses) == _MOST_GUESSES:
                log.warning("too many wrong tokens: JUNCO_TOKEN is short, so it is refused for up to an hour")
        return True

    def _digests(self) -> list[str]:
        return [*self._mirror.tokens, *([self._given] if self._given else [])]

    def _proofs(self, secret: str) -> dict[str, str]:
        return {_digest(secret + digest): digest for digest in self._digests()}

    def _by_digest(self, digest: str) -> Caller | None:
        if digest == self._given:
            return Caller(FIRST, "admin")
        row = self._mirror.tokens.get(digest)
        return Caller(row.name, row.role, row.chat) if row and not (self._given and row.name == FIRST) else None


def _create(change: Change, caller: Caller, actor: str) -> str:
    token = f"junco_{secrets.token_urlsafe(32)}"
    values = {"name": caller.name, "digest": _digest(token), "role": caller.role, "chat": caller.chat}
    change.connection.execute(tokens.insert().values(values))
    change.log(None, actor, f"created token {caller.name} to {caller.role}")
    return token
