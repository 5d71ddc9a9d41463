"""The bot and the stand-in together, driven as people would."""

import os
import subprocess
import time
from contextlib import contextmanager

from junco.telegram.backlog import Backlog
from tests.servers import JUNCO, TOKEN, Client, until
from tests.telegram.stand_in import BOT, BOT_TOKEN, user

SCAM = "Earn $500 a day from home, no experience needed! Guaranteed profit, DM me now at t.me/quick_cash_desk"
OTHER_SCAM = "Your account is suspended. Verify your card now at https://secure-verify.example/login to avoid a fee"
TALK = "Does anyone know when the garden opens on Sunday? I would like to bring my sister."


def labels(message):
    return [each["text"] for row in message["reply_markup"]["inline_keyboard"] for each in row]


class World:
    """With `core` in this process, `settle` waits until the bot has nothing left to do."""

    def __init__(self, telegram, url, code, core=None):
        self.telegram, self.url, self.core, self.operator = telegram, url, core, user("Olga")
        self.desk = telegram.private(self.operator)
        self.desk.post(self.operator, "/start")
        until(lambda: self.desk.said("no operator yet"))
        self.desk.post(self.operator, code)
        until(lambda: self.desk.said("You are my operator"))

    def settle(self):
        if self.core:
            until(lambda: not (self.telegram.pending or Backlog(self.core).lanes() or self.telegram.pending))

    def press(self, who, message, label=None, data=None):
        key = self.telegram.press(who, message, label, data)
        until(lambda: key in self.telegram.answers)
        self.settle()
        return self.telegram.answers[key]

    def group(self, enforce=True, **about):
        """Accepted, with a `mod` and an `api`."""
        group = self.telegram.chat(**about)
        group.mod, group.api = group.admin(), Client(self.url, str(group.id))
        group.admin(BOT)
        self.press(self.operator, until(lambda: self.desk.said(f"({group.id}). Shall"))[0], "Accept")
        until(lambda: group.said("I am watching"))
        if enforce:
            group.post(group.mod, "/enforce")
            until(lambda: group.said("I delete spam"))
        self.settle()
        return group

    def post(self, chat, sender, text=None, **fields):
        message = chat.post(sender, text, **fields)
        self.settle()
        return message

    def cards(self, sender, desk=None):
        return (desk or self.desk).said(f"({sender['id']})")


@contextmanager
def bot_process(telegram, folder, *arguments, before=(), **variables):
    """`junco serve` on the stand-in. Yields the process, with its `url`, pairing `code` and `log` file."""
    environment = os.environ | {"JUNCO_TOKEN": TOKEN, "JUNCO_DB": "", "JUNCO_TELEGRAM_WEBHOOK": ""} | variables
    environment |= {"JUNCO_TELEGRAM_TOKEN": BOT_TOKEN, "JUNCO_TELEGRAM_API": telegram.url, "PYTHONUNBUFFERED": "1"}
    log, command = folder / f"{time.monotonic_ns()}.log", [*before, *JUNCO, "serve", "--port", "0", *arguments]
    with log.open("w") as file, subprocess.Popen(command, cwd=folder, env=environment, stdout=file, stderr=file) as bot:
        try:
            until(lambda: "Serving on" in log.read_text() or bot.poll() is not None, 900)
            assert bot.poll() is None, log.read_text()
            printed = {line.split()[0]: line.split()[-1] for line in log.read_text().splitlines()}
            bot.url, bot.code, bot.log = printed["Serving"], printed.get("To"), log
            yield bot
        finally:
            bot.terminate()
