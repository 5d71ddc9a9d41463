"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from textwrap import dedent

import polars as pl
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from junco.cli import app
from tests import exports
from tests.messages import HAM, SCAM, labelled
from tests.servers import TOKEN, in_thread

ROOT = Path(__file__).parents[1]
PAGES = {page.stem: page for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}
TEXTS, LABELS = labelled(90)


def blocks(page, language):
    return [dedent(block) for block in re.findall(rf"(?s)```{language}\n(.*?)```", PAGES[page].read_text())]


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    found = (re.match(r"(?:\w+=\S+ )*junco ([^<]*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("messages.csv", "labelled.csv", "sms.csv"):
        pl.DataFrame({"label": LABELS, "body": TEXTS}).write_csv(name)
    for name, text in {"our-chat.txt": HAM, "chat.txt": HAM, "spam.txt": SCAM}.items():
        Path(name).write_text(text)
    for name in ("telegram-export", "ChatExport", "."):
        exports.write_json(tmp_path / name, exports.chat([exports.entry(1, "Ann", HAM)]))


@pytest.mark.parametrize("words", [words for page in PAGES for words in commands(page)], ids=" ".join)
def test_a_command_has_the_options_that_it_is_shown_with(words):
    command = get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    assert command.make_context("junco", words).args == []


@pytest.mark.parametrize("page", ["README", "verdicts", "scan"])
def test_the_first_commands_that_a_user_meets_run(page, files):
    local = [words for words in commands(page) if words[0] != "serve" and not {"--ray", "*.csv.gz"} & {*words}]
    assert local
    for words in local:
        result = CliRunner().invoke(app, words, input=HAM)
        assert result.exit_code == 0, (words, result.exception)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_examples_run(page, files):
    names = {"texts": TEXTS, "labels": LABELS}
    exec("\n".join(blocks(page, "python")), names)


def test_the_requests_are_accepted(files):
    shown = "".join(block for page in ("service", "integrations", "moderation") for block in blocks(page, "sh"))
    requests = [line for line in shown.splitlines() if re.match("api|curl", line) and "/v1/models/r" not in line]
    assert len(requests) > 8
    with in_thread("junco.db") as core:
        script = "\n".join(requests).replace("http://127.0.0.1:8000", core.url).replace("curl", "curl --noproxy '*' -f")
        subprocess.run(["bash", "-ex", "-c", script], env=os.environ | {"TOKEN": TOKEN}, check=True)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        target = PAGES[page].parent / path if path else PAGES[page]
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
