import logging
import socket
import threading
from contextlib import contextmanager

import pytest
import uvicorn

from junco.moderation.service import Moderation
from junco.telegram.options import Options
from junco.web.app import create_app
from tests.servers import TOKEN, until
from tests.telegram.stand_in import BOT_TOKEN, Telegram
from tests.telegram.world import World

SECOND = 0.01


@contextmanager
def running(database, webhook=False, fast=True):
    from junco.telegram.bot import Bot

    with Telegram(SECOND).serving() as telegram, socket.create_server(("127.0.0.1", 0)) as listener:
        url, core = f"http://127.0.0.1:{listener.getsockname()[1]}", Moderation(database, fast=fast, admin_token=TOKEN)
        variables = {"TOKEN": BOT_TOKEN, "API": telegram.url, "WEBHOOK": url * webhook}
        bot = Bot(core, Options.of({f"JUNCO_TELEGRAM_{name}": value for name, value in variables.items()}), SECOND)
        server = uvicorn.Server(uvicorn.Config(create_app(core, bot), log_config=None, access_log=False))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            until(lambda: server.started)
            yield World(telegram, url, bot.new_code(), core)
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def start():
    return running


@pytest.fixture(scope="package")
def shared_world(tmp_path_factory):
    with running(str(tmp_path_factory.mktemp("bot") / "junco.db"), fast=False) as world:
        yield world


@pytest.fixture(scope="package")
def fast_world(tmp_path_factory):
    """With the lexical tier alone, which retrains sooner."""
    with running(str(tmp_path_factory.mktemp("bot") / "junco.db")) as world:
        yield world


@pytest.fixture
def world(shared_world, caplog):
    yield shared_world
    faults, shared_world.telegram.faults = shared_world.telegram.faults, []
    shared_world.telegram.failures.clear()
    shared_world.settle()
    assert not faults
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]


@pytest.fixture
def group(world):
    """It blocks what the model takes for spam, so that no test rests on the model's own thresholds."""
    group = world.group()
    group.api.configure(review_above=0.5, block_above=0.5)
    return group


@pytest.fixture
def doubting(group):
    """It sends to review what the model takes for spam."""
    group.api.configure(block_above=1)
    return group
