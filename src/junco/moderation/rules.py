"""Allow and block rules on phrases, domains and senders."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from junco.errors import JuncoError
from junco.moderation.likeness import written_hosts
from junco.moderation.messages import Message, Reason
from junco.text.cells import ORIGIN_SHIFT
from junco.text.domains import linked_domains
from junco.text.folding import folded_cells, folded_texts, text_of
from junco.text.packing import pack

RuleAction: TypeAlias = Literal["allow", "block"]
RuleKind: TypeAlias = Literal["phrase", "domain", "sender"]

_IN_WORD = "[0-9a-zà-ӿ]"  # of the scripts whose words have spaces around them and take few affixes


class Rule(Struct, frozen=True):
    id: int
    action: RuleAction
    kind: RuleKind
    value: str


def rule_value(kind: RuleKind, value: str) -> str:
    """
    >>> rule_value("domain", "https://www.Shop.example/cart")
    'shop.example'
    """
    if kind == "domain":
        hosts = written_hosts(value.rpartition("//")[2].partition("/")[0])
        if len(hosts) != 1:
            raise JuncoError("a domain rule needs one domain, such as shop.example")
        return hosts.pop().removeprefix("www.")
    if not folded_texts(pack([value]))[0].strip():
        raise JuncoError(f"a {kind} rule needs a {kind}")
    return value.strip()


class Rules:
    """Those of a chat's rules that have one action."""

    def __init__(self, action: RuleAction, rules: Sequence[Rule] = ()) -> None:
        self._action = action
        self._senders, self._domains, phrases = (
            {rule.value: rule for rule in rules if (rule.action, rule.kind) == (action, kind)}
            for kind in ("sender", "domain", "phrase")
        )
        self._phrases = dict(zip(folded_texts(pack(phrases)), phrases.values(), strict=True))

    def __bool__(self) -> bool:
        return bool(self._senders or self._domains or self._phrases)

    def match(self, message: Message) -> tuple[Rule, list[Reason]] | None:
        text = message.text
        if rule := self._senders.get(message.sender or ""):
            return rule, []
        if self._domains and (rule := self._match_domain(text)):
            written = re.search(re.escape(rule.value), text, re.IGNORECASE)
            return rule, [Reason(written[0], *written.span(), 0.0)] if written else []
        if self._phrases:
            cells = folded_cells(pack([text]), 0)
            folded = text_of(cells)
            for phrase in filter(folded.__contains__, self._phrases):  # far faster than one pattern for all
                if found := re.search(_whole_words(phrase), folded):
                    start, end = (int(cells[place] >> ORIGIN_SHIFT) for place in found.span())
                    return self._phrases[phrase], [Reason(text[start:end], start, end, 0.0)]
        return None

    def _match_domain(self, text: str) -> Rule | None:
        """One link, however disguised, is enough to block. To allow, every link must be covered as it is written."""
        hosts = written_hosts(text)
        endings = {".".join(host.split(".")[-count:]) for host in hosts for count in (2, 3)}
        disguised = set(linked_domains(pack([text]))[0]) - endings
        found = [self._covering(host) for host in hosts | disguised]
        if self._action == "allow" and (disguised or not all(found)):
            return None
        return next(filter(None, found), None)

    def _covering(self, host: str) -> Rule | None:
        labels = host.split(".")[-10:]
        return next(filter(None, (self._domains.get(".".join(labels[cut:])) for cut in range(len(labels)))), None)


def _whole_words(phrase: str) -> str:
    before = f"(?<!{_IN_WORD})" if re.match(_IN_WORD, phrase[0]) else ""
    after = f"(?!{_IN_WORD})" if re.match(_IN_WORD, phrase[-1]) else ""
    return before + re.escape(phrase) + after
