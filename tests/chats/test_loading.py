import pytest

from junco.chats.loading import Selection, load_chats
from junco.errors import JuncoError
from tests.exports import chat, div, entry, service, text_div, write_html, write_json

LOG = """chat,sender,time,text
owls,Ann,2024-03-01 12:00,one
terns,Ann,2024-03-01 12:01,elsewhere
owls,Ann,2024-03-01 12:02,two
owls,Bot,2024-03-01 12:03,beep
owls,Ann,2024-03-01 12:04,three
owls,Ann,2024-03-01 13:00,later
owls,Deleted Account,2024-03-01 13:01,gone
owls,Deleted Account,2024-03-01 13:02,also gone
"""


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    return tmp_path / "log.csv"


def texts(*arguments, **options):
    [chats] = load_chats([Selection.parse(str(each)) for each in arguments], **options)
    return {name: each.to_list() for name, each in chats.texts_by_chat().items()}


def test_a_senders_run_is_one_block(log):
    assert texts(log) == {"owls": ["one\ntwo", "beep", "three", "later", "gone", "also gone"], "terns": ["elsewhere"]}
    assert len(texts(log, blocks=False)["owls"]) == 7


def test_an_exports_blocks_are_those_that_telegram_draws(tmp_path):
    entries = [
        entry(1, "Ann", "a", 0),
        entry(2, "Ann", "", 1),
        entry(3, "Ann", "b", 2),
        service(4),
        entry(5, "Ann", "c", 3),
    ]
    assert texts(write_json(tmp_path / "a", chat(entries))) == {"Birders": ["a\nb", "c"]}
    namesakes = [div(1, "Ann", text_div("a")), div(2, None, text_div("b")), div(3, "Ann", text_div("c"))]
    assert texts(write_html(tmp_path / "b", namesakes)) == {"Birders": ["a\nb", "c"]}


def test_parts_are_picked_after_blocks_are_made(log):
    assert texts(f"{log}:chat=owls:sender=Ann") == {"owls": ["one\ntwo", "three", "later"]}
    assert texts(f"rest={log}:sender!=Ann") == {"rest": ["beep", "gone", "also gone"]}
    assert texts(f"x={log}:sender=Bot", f"x={log}:chat=terns", f"x={log}:sender=Bot") == {"x": ["beep", "elsewhere"]}
    with pytest.raises(JuncoError, match="no chat 'owl'; it has 'owls', 'terns'"):
        texts(f"{log}:chat=owl")


def test_files_of_one_name_are_different_chats(tmp_path):
    for folder in "a=1", "b":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "log.txt").write_text("first line\nsecond line\n")
    assert list(texts(*tmp_path.glob("*/log.txt")).values()) == [["first line", "second line"]] * 2
