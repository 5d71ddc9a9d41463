import json

import polars as pl
import pytest
from selectolax.lexbor import LexborHTMLParser
from typer.testing import CliRunner

from junco.cli import app
from junco.errors import JuncoError
from tests.exports import chat, entry, write_json
from tests.talk import talk
from tests.test_docs import commands

HOSTILE = '=1<script>x</script>[b]$^$\x1b"'
SHOWN = HOSTILE.replace("\x1b", "\ufffd")


def junco_chats(*arguments):
    result = CliRunner().invoke(app, ["chats", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert "\x1b" not in result.output
    return result.stdout


def page_of(path):
    page = LexborHTMLParser(path.read_text(encoding="utf-8"))
    assert not page.css("script")
    return page


@pytest.fixture
def exports(tmp_path, rooms):
    for number, (name, texts) in enumerate((rooms | {"few": talk("birds", 6, 4)}).items()):
        entries = [entry(row, f"{name} {row % 2}", text) for row, text in enumerate(texts)] + [entry(999, "Mute", "")]
        write_json(tmp_path / "exports" / name, chat(entries, HOSTILE if name == "shop" else name, number))
    return tmp_path / "exports"


def test_list(exports, tmp_path):
    assert SHOWN in junco_chats("list", exports, "-o", tmp_path / "chats.parquet")
    listed = pl.read_parquet(tmp_path / "chats.parquet").filter(chat="owls")
    assert listed.select("messages", "with_text", "blocks", "senders").row(0) == (61, 60, 60, 3)


def test_words(exports, tmp_path):
    outputs = "-o", tmp_path / "words.jsonl", "--report", tmp_path / "words.html"
    shown = junco_chats("words", f"{exports}:chat=owls", exports / "shop", "--percentile", 12, *outputs)
    of_owls, of_shop = shown.split("Shared words")[0].split(f"Typical of {SHOWN}")
    assert "nest" in of_owls and "card" in of_shop and "card" not in of_owls
    assert pl.read_ndjson(tmp_path / "words.jsonl").filter(word="card")["typical_of"].item() == HOSTILE
    page = page_of(tmp_path / "words.html")
    assert page.css_first("h1").text() == f"Words of owls and {SHOWN}"
    assert "card" in page.css_first("svg").text()


@pytest.mark.parametrize("chats", [[""], ["owls", "shop"]])
def test_compare(exports, tmp_path, chats):
    folder = tmp_path / "new" / "results"
    shown = junco_chats("compare", *(exports / name for name in chats), "-o", folder)
    results = pl.read_csv(folder / "results.csv")
    assert results["method"].unique(maintain_order=True).to_list() == [
        *(f"informed {p}%" for p in (1, 5, 10, 50)),
        "tf-idf",
    ]
    assert f"'{SHOWN}" in results["b"].to_list()
    document = json.loads((folder / "results.json").read_text())
    assert [row["accuracy"] for row in document["results"]] == pytest.approx(results["accuracy"].to_list())
    page = page_of(folder / "report.html")
    assert SHOWN in page.css_first("main").text()
    if chats == [""]:
        assert "Skipped few and owls" in shown
        assert len(document["skipped"]) == 3
        assert SHOWN[:12] in page.css_first('[aria-label^="A clustered map"]').text()


def test_train_and_classify(exports, tmp_path):
    model, output = tmp_path / "model", tmp_path / "out.parquet"
    sets = (
        "--set",
        f"{HOSTILE[1:8]}={exports / 'shop'}",
        "--set",
        f"birds={exports / 'owls'}",
        f"birds={exports / 'few'}",
    )
    assert "66 blocks each" in junco_chats("train", *sets, "-o", model)
    entries = [entry(1, "Seller", "sell fresh card", 0), entry(2, "Seller", "thanks", 1), entry(3, "Mute", "")]
    entries += [entry(number, "Watcher", "nest wing song") for number in (4, 5, 6)]
    new = write_json(tmp_path / "new", chat(entries))

    def classified(unit, *columns):
        assert "Messages: 2 1<scrip, 3 birds, 1 without text" in junco_chats(
            "classify", new, "--model", model, "--by", unit, "-o", output
        )
        return pl.read_parquet(output).select(columns).rows()

    assert classified("message", "label") == [("1<scrip",)] * 2 + [(None,)] + [("birds",)] * 3
    assert classified("sender", "sender", "label") == [("Seller", "1<scrip"), ("Watcher", "birds")]
    assert classified("chat", "chat", "share", "label") == [("Birders", 0.4, "birds")]
    new = write_json(tmp_path / "new", chat([entry(1, "Ann", "доброе утро")]))
    assert "1 of the messages have none of the model's terms" in junco_chats("classify", new, "--model", model)


def test_the_manuals_first_examples_run(exports, rooms, monkeypatch):
    monkeypatch.chdir(exports.parent)
    (exports / "owls").rename(exports / "club")
    write_json(exports.parent / "new-exports", chat([entry(1, "Ann", "sell fresh card")]))
    (exports.parent / "ads.txt").write_text("\n".join(rooms["shop"]))
    for words in commands("chats")[:5]:
        junco_chats(*words[1:])
    assert pl.read_csv("labels.csv")["label"].item() == "listing"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("words en.txt ru.txt", "'en' and 'ru' share no words"),
        ("words en.txt en.txt --percentile 0", "above 0"),
        ("words en.txt missing.txt", "missing.txt: No such file"),
        ("words en.txt ru.txt -o out.xlsx", "must end in .csv"),
        ("train a=en.txt b=ru.txt -o en.txt", "one of the files to read"),
        ("compare en.txt ru.txt -o out", "share no words"),
        ("compare en.txt -o out", "two chats or more"),
        ("compare en.txt ru.txt -o en.txt/out", "not a folder"),
        ("compare en.txt ru.txt -o out --classifier forest", "logistic, adaboost, network"),
        ("compare en.txt ru.txt -o out --percentiles ten", "numbers such as"),
        ("train a=en.txt b=ru.txt -o out", "share no words"),
        ("train --set en.txt --set b=ru.txt -o out", "exactly two sets"),
        ("classify en.txt --model ru.txt", "not a model from"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "en.txt").write_text("good morning\n" * 9)
    (tmp_path / "ru.txt").write_text("доброе утро\n" * 9, encoding="utf-8")
    with pytest.raises(JuncoError, match=cause):
        junco_chats(*arguments.split())
    assert len(list(tmp_path.iterdir())) == 2
