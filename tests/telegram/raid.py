"""A raid, and what must be true after it. The tests send a small one, and the benchmark a large one."""

import random
import time
from collections import Counter

from tests.telegram.stand_in import user

PENALTIES = ("banChatMember", "restrictChatMember")


class Raid:
    def __init__(self, groups, spam, talk, spam_share=0.8):
        self.groups, self.spam, self.talk = groups, [], []
        self._texts, self._share, self._chance = (spam, talk), spam_share, random.Random(0)
        self._turn = 0
        self._people = [[user() for _ in range(count)] for count in (20, 10)]

    def send(self, count, seconds=0):
        start = time.monotonic()
        for number in range(count):
            time.sleep(max(0, start + seconds * number / count - time.monotonic()))
            group, honest = self.groups[self._turn % len(self.groups)], self._chance.random() >= self._share
            self._turn += 1
            sender = self._chance.choice(self._people[honest])
            if not honest and group.status(sender) != "member":
                self._people[0].append(sender := user())  # a fresh account takes over
            if message := group.post(sender, self._chance.choice(self._texts[honest])):
                (self.talk if honest else self.spam).append((group, message))

    def left(self, messages):
        return [message for group, message in messages if group.has(message)]

    def punished_members(self):
        return [each for group in self.groups for each in self._people[1] if group.status(each) != "member"]

    def penalties(self):
        """How often each sender was given each, in each group."""
        telegram = self.groups[0].telegram
        calls = [call for group in self.groups for method in PENALTIES for call in telegram.called(method, group)]
        return Counter((call.method, call.arguments["chat_id"], call.arguments["user_id"]) for call in calls)
