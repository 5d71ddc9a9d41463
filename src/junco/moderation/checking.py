"""A check from end to end: the lexical tier on the event loop, the semantic tier and the database off it."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec import Struct

from junco.moderation.batching import Worker
from junco.moderation.bursts import Bursts
from junco.moderation.chat import Chat
from junco.moderation.messages import Bounded, Message, Outcome
from junco.moderation.mirror import Mirror
from junco.moderation.storing import Entry, store
from junco.moderation.tallies import Tallies
from junco.text.packing import pack

DEFAULT_DEADLINE = 2.0  # seconds
_RECORDING_SECONDS = 3.0
_LEAST_COST = 50  # characters; what the semantic tier spends on any message
_ESCALATED_AT_ONCE, _MOST_ESCALATED = 1000, 300_000  # characters
_RECORDED_AT_ONCE, _MOST_UNRECORDED = 1_000_000, 30_000_000


class _Case(Struct, gc=False):
    message: Message
    chat: Chat
    outcome: Outcome
    in_burst: bool = False


class Checker:
    """Use it from one event loop."""

    def __init__(self, mirror: Mirror) -> None:
        self.tallies = Tallies()
        self.unrecorded = 0
        self.escalations = Worker(_judge, _ESCALATED_AT_ONCE, _MOST_ESCALATED)
        self._mirror, self.bursts = mirror, Bursts()
        self._recorder = Worker(self._store, _RECORDED_AT_ONCE, _MOST_UNRECORDED)
        self._arrived: list[tuple[Sequence[Message], asyncio.Future[list[_Case]]]] = []

    async def check(
        self, messages: Sequence[Message], deadline: float = DEFAULT_DEADLINE, *, record: bool = True
    ) -> list[Outcome]:
        """The semantic tier has `deadline` seconds. Without `record`, the check leaves no trace."""
        cases = await self._with_others(messages) if record else self._judge_lexically(messages, observe=False)
        if unsure := [case for case in cases if case.outcome.tier == "semantic"]:
            await self._escalate(unsure, deadline)
        to_record, to_keep = [], []
        for case in cases:
            chat, outcome, bounded = case.chat, case.outcome, type(case.message) is Bounded
            if outcome.action != "allow" or case.in_burst or chat.has_overrides or bounded:
                chat.screen(case.message, outcome, case.in_burst)
            if outcome.action != "allow" or outcome.would:
                to_record.append(Entry(case.message, outcome, chat.settings.profile == "gateway" and not bounded))
            elif chat.settings.keep_allowed:
                to_keep.append(Entry(case.message, outcome))
        outcomes = [case.outcome for case in cases]
        if record:
            self.tallies.add(messages, outcomes)
            if to_keep:
                self._submit(to_keep)
            if to_record:
                await self._record(to_record)
        return outcomes

    async def close(self) -> None:
        await self.escalations.close()
        await self._recorder.close()

    def _with_others(self, messages: Sequence[Message]) -> "asyncio.Future[list[_Case]]":
        """Requests that arrive in one turn of the loop share one call to the model."""
        loop = asyncio.get_running_loop()
        if not self._arrived:
            loop.call_soon(self._judge_arrived)
        self._arrived.append((messages, loop.create_future()))
        return self._arrived[-1][1]

    def _judge_arrived(self) -> None:
        arrived, self._arrived = self._arrived, []
        self._answer([each for each in arrived if not each[1].done()])

    def _answer(self, requests: list[tuple[Sequence[Message], "asyncio.Future[list[_Case]]"]]) -> None:
        try:
            cases = self._judge_lexically([message for messages, _ in requests for message in messages], observe=True)
        except Exception as error:
            if len(requests) == 1:
                return requests[0][1].set_exception(error)
            for request in requests:  # one bad request must not fail the others
                self._answer([request])
            return
        start = 0
        for messages, future in requests:
            future.set_result(cases[start : start + len(messages)])
            start += len(messages)

    def _judge_lexically(self, messages: Sequence[Message], *, observe: bool) -> list[_Case]:
        by_chat = defaultdict(list)
        for message in messages:
            by_chat[message.chat].append(message)
        cases = {name: iter(self._judge_chat(name, own, observe)) for name, own in by_chat.items()}
        return [next(cases[message.chat]) for message in messages]

    def _judge_chat(self, name: str, messages: list[Message], observe: bool) -> list[_Case]:
        chat, texts = self._mirror.chat(name), [message.text for message in messages]
        outcomes = chat.judge.outcomes(texts, packed := pack(texts), defer=True)
        cases = [_Case(message, chat, outcome) for message, outcome in zip(messages, outcomes, strict=True)]
        if observe and chat.settings.profile == "chat":
            for row in self.bursts.observe(name, messages, packed):
                cases[row].in_burst = True
        return cases

    async def _escalate(self, cases: list[_Case], deadline: float) -> None:
        futures = [
            self.escalations.submit([case], len(case.message.text) + _LEAST_COST, deadline) if deadline else None
            for case in cases
        ]
        left = []
        for case, future in zip(cases, futures, strict=True):
            if future and (judged := await future):
                case.outcome = judged[0]
            else:
                case.outcome.degraded = "deadline" if future or not deadline else "overload"
                left.append(case)
        for case, outcome in zip(left, _judge(left, lexically=True), strict=True):
            outcome.degraded, case.outcome = case.outcome.degraded, outcome

    def _submit(self, entries: list[Entry]) -> "asyncio.Future[Sequence[int] | None] | None":
        size = sum(len(entry.message.text) + _LEAST_COST for entry in entries)
        return self._recorder.submit(entries, size, _RECORDING_SECONDS) if self._mirror.available else None

    async def _record(self, entries: list[Entry]) -> None:
        future = self._submit(entries)
        if future and (stored := await future):
            for entry, item in zip(entries, stored, strict=True):
                entry.outcome.recorded, entry.outcome.item = True, item
        else:
            self.unrecorded += len(entries)

    def _store(self, entries: list[Entry]) -> list[int]:
        with self._mirror.database.write() as connection:
            return store(connection, entries)


def _judge(cases: Iterable[_Case], *, lexically: bool = False) -> list[Outcome]:
    outcomes = []
    for judge, own in groupby(cases, lambda case: case.chat.judge.lexical if lexically else case.chat.judge):
        texts = [case.message.text for case in own]
        outcomes += judge.outcomes(texts, pack(texts))
    return outcomes
