"""The manual's examples run, and its links lead somewhere."""

import gzip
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
from junco.training.tuning import Tuning
from tests import exports
from tests.messages import HAM, SCAM, labelled
from tests.servers import TOKEN, in_thread

ROOT = Path(__file__).parents[1]
PAGES = {page.stem: page for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}
TEXTS, LABELS = labelled(90)
# These need a server, a cluster, a hub model or the public data. They are only parsed here.
NEEDS_MORE = re.compile(r"^(serve|import|lab replicate)|--ray|sentence-vote|\.jsonl\.[gx]z|coin/|SMSSpam")


def blocks(page, language):
    return [dedent(block) for block in re.findall(rf"(?s)```{language}\n(.*?)```", PAGES[page].read_text())]


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    found = (re.match(r"(?:\w+=\S+ )*junco ([^<]*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


def runnable(page):
    return [words for words in commands(page) if not NEEDS_MORE.search(" ".join(words))]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pl.DataFrame({"label": LABELS, "body": TEXTS})
    for name in ("messages.csv", "labelled.csv", "sms.csv"):
        table.write_csv(name)
    table.with_columns(pl.col("label") * (1 + pl.int_range(pl.len()) % 2)).write_csv("graded.csv")
    Path("old.csv.gz").write_bytes(gzip.compress(table.write_csv().encode()))
    spam, ham = (table.filter(label=label)["body"].to_list() for label in (True, False))
    for name, texts in {"our-chat": [HAM], "chat": [HAM], "spam": [SCAM], "missed": [SCAM], "ads": spam}.items():
        Path(f"{name}.txt").write_text("\n".join(texts))
    folders = "telegram-export ChatExport ChatExport_2024-03-01 Downloads new-exports exports/club ."
    for number, (name, texts) in enumerate((dict.fromkeys(folders.split(), ham) | {"exports/shop": spam}).items()):
        entries = [exports.entry(row + 1, f"Member {row}", f"hello {text}") for row, text in enumerate(texts)]
        exports.write_json(tmp_path / name, exports.chat(entries) | {"name": name, "id": number + 1})


@pytest.mark.parametrize("words", [words for page in PAGES for words in commands(page)], ids=" ".join)
def test_a_command_has_the_options_that_it_is_shown_with(words):
    command = get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    assert command.make_context("junco", words).args == []


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)])
def test_the_commands_run(page, files, tiny_encoder, monkeypatch):
    monkeypatch.setattr(Tuning, "encoder", tiny_encoder)
    for words in runnable(page):
        result = CliRunner().invoke(app, words, input=HAM)
        assert result.exit_code == 0, (words, result.exception, result.output)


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
