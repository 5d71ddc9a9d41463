"""Changing a chat's settings and rules."""

import json
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from junco.errors import JuncoError
from junco.moderation.access import Caller
from junco.moderation.database import take_ids
from junco.moderation.errors import NotFound
from junco.moderation.mirror import Mirror, load_rules
from junco.moderation.rules import Rule, RuleAction, RuleKind, rule_value
from junco.moderation.schema import chats, rules, senders
from junco.moderation.settings import Settings
from junco.moderation.trust import grant_trust

_MOST_RULES = 2000  # of a chat


class Configuration:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror

    def settings(self, chat: str) -> Settings:
        return self._mirror.chat(chat).settings

    def change(self, chat: str, changes: dict[str, Any], caller: Caller) -> Settings:
        """A setting that was never changed follows the service's default. What is kept is for an admin to say."""
        if any(name.startswith("keep_") for name in changes):
            caller.require("admin")
        with self._mirror.changing() as change:
            own = change.connection.scalar(sa.select(chats.c.settings).where(chats.c.chat == chat)) or {}
            settings = self._mirror.default.settings.changed(own | changes)
            if settings.allow_promotions and not self._mirror.base.has_kinds:
                raise JuncoError("this model cannot tell promotions from scams")
            changes = {name: getattr(settings, name) for name in changes}
            change.log(chat, caller.name, f"settings {json.dumps(changes)}", settings=own | changes)
        return settings

    def rules(self, chat: str) -> list[Rule]:
        with self._mirror.database.read() as connection:
            return load_rules(connection, chat)

    def add_rule(self, chat: str, action: RuleAction, kind: RuleKind, value: str, actor: str) -> Rule:
        return self.add_rules(chat, action, kind, [value], actor)[0]

    def add_rules(self, chat: str, action: RuleAction, kind: RuleKind, values: Sequence[str], actor: str) -> list[Rule]:
        """All or none. A rule that is there already is not added again."""
        values = [rule_value(kind, value) for value in values]
        with self._mirror.changing() as change:
            known = {(rule.action, rule.kind, rule.value): rule for rule in load_rules(change.connection, chat)}
            for value in values:
                if (action, kind, value) in known:
                    continue
                if len(known) >= _MOST_RULES:
                    raise JuncoError(f"a chat may have {_MOST_RULES:,} rules")
                rule = known[action, kind, value] = Rule(take_ids(change.connection, "rule")[0], action, kind, value)
                change.connection.execute(
                    rules.insert().values(id=rule.id, chat=chat, action=action, kind=kind, value=value)
                )
                change.log(chat, actor, f"added rule {rule.id}: {action} {kind}" + f" {value}" * (kind != "sender"))
        return [known[action, kind, value] for value in values]

    def remove_rule(self, chat: str, rule: int, actor: str) -> None:
        with self._mirror.changing() as change:
            if not change.connection.execute(rules.delete().where(rules.c.id == rule, rules.c.chat == chat)).rowcount:
                raise NotFound(f"there is no rule {rule} in this chat")
            change.log(chat, actor, f"removed rule {rule}")

    def trust(self, chat: str, names: Sequence[str], actor: str) -> None:
        """Full trust, except for a sender who has a message decided as spam."""
        with self._mirror.changing() as change:
            grant_trust(change.connection, chat, names)
            change.log(chat, actor, "trusted a sender" if len(names) == 1 else f"trusted {len(names):,} senders")

    def distrust(self, chat: str, name: str, actor: str) -> None:
        with self._mirror.changing() as change:
            change.connection.execute(senders.delete().where(senders.c.chat == chat, senders.c.sender == name))
            change.log(chat, actor, "ended a sender's trust")
