import subprocess
import sys

import polars as pl
import pyarrow as pa
import pytest
from selectolax.lexbor import LexborHTMLParser

from junco.errors import JuncoError
from junco.scanning import findings, report, scan_files
from tests.exports import chat, div, entry, service, write_html, write_json

PITCH = "WIN a prize today, claim your reward number {} at https://www.prize.co.uk/claim"
HOSTILE = "<script>x</script><img src=x>\u202e"


class Judge:
    """Blocks what starts with WIN, for that word."""

    fast = True

    def judge(self, texts, reasons=True):
        texts = pl.Series(texts).to_list()
        reason = {"text": "WIN", "start": 0, "end": 3, "weight": 4.0}
        spam = {"score": 0.95, "action": "block", "kind": "scam", "reasons": [reason], "error": None}
        ham = spam | {"score": 0.0, "action": "allow", "kind": None, "reasons": []}
        refused = dict.fromkeys(spam) | {"error": "no text"}
        rows = [refused if text is None else spam if text.startswith("WIN") else ham for text in texts]
        return pa.RecordBatch.from_pylist(rows, pa.RecordBatch.from_pylist([spam, refused]).schema)


def page_of(tmp_path, *paths):
    scan_files(paths, Judge(), report=tmp_path / "page.html")
    return LexborHTMLParser((tmp_path / "page.html").read_text(encoding="utf-8"))


def table(page, heading):
    [found] = [each for each in page.css("table") if each.css_first("th").text() == heading]
    return [[cell.text().split()[0] for cell in row.css("td")[:3]] for row in found.css("tbody tr")]


def campaigns(page):
    return [tag.text() for tag in page.css(".tag") if tag.text().endswith("flagged")]


def test_senders_campaigns_domains_and_volume(tmp_path):
    alone = "A notice that just one person keeps posting, see https://club.org"
    first = [entry(1, "Eve", PITCH.format(1)), entry(2, "Eve", PITCH.format(22) + " now"), entry(3, "Eve", "hi")]
    first += [entry(number, "Ann", alone) for number in (4, 5, 6)]
    first += [entry(number, f"Guest{number}", "good morning") for number in (7, 8, 9)]
    write_json(tmp_path / "in" / "a", chat(first))
    second = [entry(1, None, PITCH.format(1), from_id="user1"), entry(2, None, "WIN it", from_id="user2")]
    write_json(tmp_path / "in" / "b", chat(second, "Other", 2))
    page = page_of(tmp_path, tmp_path / "in")
    assert table(page, "Sender") == [["Eve", "2", "3"], ["Deleted", "1", "1"], ["Deleted", "1", "1"]]
    assert table(page, "Domain") == [["prize.co.uk", "3", "3"], ["club.org", "0", "3"]]
    assert table(page, "Chat") == [["Birders", "2", "9"], ["Other", "2", "2"]]
    assert campaigns(page) == ["3 of 3 flagged"]
    assert [span.text() for span in page.css("article")[0].css("span")[1:4]] == ["2 senders", "2 chats", "2 wordings"]
    assert [mark.text() for mark in page.css("article mark")] == ["WIN"] * 4
    assert "sent 2 times" in page.text()
    assert page.css_first("figure").attributes["aria-label"] == "Messages each hour"


def test_names_and_texts_stay_text(tmp_path):
    entries = [entry(number, f"{HOSTILE}{number}", f"WIN {HOSTILE} https://a.com") for number in (1, 2)]
    for number in 1, 2:
        write_json(tmp_path / "<img src=x>" / str(number), chat(entries, HOSTILE, number))
    page = page_of(tmp_path, tmp_path / "<img src=x>")
    assert not page.css("script, img, a:not([href^='#'])")
    assert "\u202e" not in page.html
    assert "<script>x</script>" in page.css_first("table").text()


def test_long_lists_are_cut_and_copies_count_past_the_limit_of_comparing(tmp_path, monkeypatch):
    monkeypatch.setitem(report._MOST, "texts", 40)
    monkeypatch.setattr(findings, "MOST_TEXTS_COMPARED", 1)
    lines = [f"WIN {number}" for number in range(1, 61)] + ["An honest line that is long enough to be matched"] * 3
    (tmp_path / "in.txt").write_text("\n".join(lines))
    page = page_of(tmp_path, tmp_path / "in.txt")
    assert campaigns(page) == ["0 of 3 flagged"]
    assert len(page.css("article")) == 41
    assert "20 more are not shown" in page.text()
    assert "#40 of in.txt" in page.text()


def test_inputs_with_little_to_show(tmp_path):
    assert "no messages to judge" in page_of(tmp_path, write_json(tmp_path, chat([service(1)]))).text()
    (tmp_path / "in.jsonl").write_text('{"text": "hi", "n": 1}\n{"text": null, "n": 2}\n')
    shown = page_of(tmp_path, tmp_path / "in.jsonl").text()
    assert "Nothing was flagged" in shown
    assert "1 row could not be judged" in shown
    assert "--time-column" in shown and "--sender-column" in shown
    assert {path.name for path in tmp_path.iterdir()} == {"result.json", "in.jsonl", "page.html"}


def test_a_report_never_replaces_a_page_of_the_export(tmp_path):
    page = write_html(tmp_path, [div(1, "Ann", "")])
    with pytest.raises(JuncoError, match="one of the files to read"):
        scan_files([tmp_path], Judge(), report=page)
    with pytest.raises(JuncoError, match=r"must end in \.html"):
        scan_files([tmp_path], Judge(), report=tmp_path / "page.csv")


def test_a_scan_of_a_table_loads_nothing_for_reports_or_exports(tmp_path):
    (tmp_path / "in.txt").write_text("hello\n")
    program = "import sys; from junco.cli import app; app(standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program, "scan", "--fast", tmp_path / "in.txt"], text=True)
    assert "junco.scanning" in loaded.split()
    assert not {"matplotlib", "jinja2", "ijson", "selectolax"} & set(loaded.split())
