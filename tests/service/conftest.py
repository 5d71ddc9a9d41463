import shutil
import uuid
from unittest.mock import patch

import pytest

from tests.servers import Client, PostgreSQL, in_thread


@pytest.fixture(scope="module", autouse=True)
def saving_counts_often():
    with patch("junco.moderation.service._SAVING_SECONDS", 0.3):
        yield


@pytest.fixture(scope="session")
def postgresql():
    server = PostgreSQL()
    server.start()
    yield server
    server.stop()
    shutil.rmtree(server.folder)


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    with in_thread(tmp_path_factory.mktemp("service") / "junco.db") as core:
        yield core


@pytest.fixture(scope="module")
def core_on_postgresql(postgresql):
    postgresql.empty()
    with in_thread(postgresql.url) as core:
        yield core


@pytest.fixture(params=["core", "core_on_postgresql"], ids=["sqlite", "postgresql"])
def any_core(request):
    return request.getfixturevalue(request.param)


def in_a_new_chat(core):
    with Client(core.url, uuid.uuid4().hex[:8]) as client:
        client.configure(review_above=0.5, block_above=0.5)  # so that no test rests on the model's own thresholds
        yield client


@pytest.fixture
def api(core):
    yield from in_a_new_chat(core)


@pytest.fixture
def any_api(any_core):
    yield from in_a_new_chat(any_core)
