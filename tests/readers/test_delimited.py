import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from junco.errors import JuncoError
from junco.readers import ReadOptions, open_source, read_batches, read_labelled, streams

TEXTS = ["See you at 8, ok?", 'Win a "free" £50; call now', "На встречу иду", "two\nlines", "ok"]
LABELS = ["ham", "spam", "ham", "spam", "ham"]
ROWS = [list(row) for row in zip(LABELS, TEXTS, strict=True)]


def table(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def rows_of(path, **options):
    return [row for batch in read_batches(path, ReadOptions(**options)) for row in batch.columns.to_pylist()]


def texts_of(path, **options):
    return [text for batch in read_batches(path, ReadOptions(**options)) for text in batch.text.to_pylist()]


HEADED = [["label", "text"], *ROWS]
SAME_TABLE = {
    "commas": table(HEADED),
    "semicolons": table(HEADED, delimiter=";"),
    "tabs": table(HEADED, delimiter="\t"),
    "bars": table(HEADED, delimiter="|"),
    "all quoted": table(HEADED, quoting=csv.QUOTE_ALL),
    "old Mac line ends": table(HEADED, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "byte-order mark": "\ufeff" + table(HEADED),
    "no header": table(ROWS),
    "no header, text first": table(row[::-1] for row in ROWS),
    "unknown names": table([["verdict", "payload"], *ROWS]),
    "capitals and spaces": table([[" LABEL", "Text "], *([f" {label.upper()} ", text] for label, text in ROWS)]),
    "title": table([["Messages", ""], [], *HEADED]),
    "title and no header": table([["Weekly report"], [], *ROWS]),
    "comments": "# Exported: today, at noon\n" + table(HEADED),
    "two-row header": table([["Details", "Values"], *HEADED]),
    "Excel's hint": "sep=;\n" + table(HEADED, delimiter=";"),
    "empty rows": table([*HEADED[:2], [], ["  "], *HEADED[2:], ["", ""]]),
    "trailing separator": table([*row, ""] for row in HEADED),
    "pandas index": table([number or "", *row] for number, row in enumerate(HEADED)),
    "space after separator": "label, text\n" + "".join(f"{a}, {table([[b]], quoting=csv.QUOTE_ALL)}" for a, b in ROWS),
}


@pytest.mark.parametrize("name", ["sms.csv", "sms.txt"])
@pytest.mark.parametrize("variant", SAME_TABLE)
def test_ways_of_saving_a_table_read_alike(write, variant, name):
    labelled = read_labelled([write(name, SAME_TABLE[variant])])
    assert labelled.texts == TEXTS
    assert labelled.labels.tolist() == [label == "spam" for label in LABELS]


def test_values_stay_as_typed(write):
    row = {"phone": "00447700", "when": "2024-01-02", "amount": "1.50", "note": "NA", "text": " null "}
    assert rows_of(write("a.csv", table([row.keys(), row.values()]))) == [row]


def test_bare_quotes_between_tabs_are_text(write):
    texts = ['"Hello there', "no quote", 'bye now"', '"all of it"', '"Hi" she said']
    assert texts_of(write("collection", "".join(f"ham\t{text}\n" for text in texts))) == texts


def test_stray_quotes_in_csv_are_text(write):
    path = write("a.csv", 'text,label\n"Hi" she said,ham\na 5" nail,ham\n"a, b",spam\n')
    assert texts_of(path) == ['"Hi" she said', 'a 5" nail', "a, b"]


@pytest.mark.parametrize("last", ["ham,bye", 'ham,"bye, now"'])
def test_an_unclosed_quote_does_not_swallow_rows(write, last):
    path = write("a.csv", f'label,text\nham,hi\nspam,"win now\nham,fine\n{last}\n')
    with pytest.raises(JuncoError, match=r"line 3 is never closed.*--no-quotes"):
        texts_of(path)
    assert texts_of(path, quotes=False)[:3] == ["hi", '"win now', "fine"]


@pytest.mark.parametrize("header", ["v1,v2,,,\n", "v1,v2,Unnamed: 2,Unnamed: 3\n", "label,text\n", ""])
def test_text_with_unquoted_commas_is_put_together(write, header):
    path = write("a.csv", header + "ham,one, two,,three\nspam,plain text\nham,more text\n")
    assert texts_of(path) == ["one, two,,three", "plain text", "more text"]


def test_a_space_after_only_the_unquoted_separators(write):
    assert texts_of(write("a.csv", 'label, text\nham,"a, b"\nspam,"c, d"\nham, e\n')) == ["a, b", "c, d", "e"]


def test_joining_is_noted(write):
    [note] = read_labelled([write("a.csv", "v1,v2,,\nham,one, two,\nspam,win,,\n")]).notes
    assert "joined 1 text " in note


def test_extra_fields_that_cannot_be_placed_name_their_line(write):
    with pytest.raises(JuncoError, match="line 4 has 3 fields"):
        texts_of(write("a.csv", 'text,label\n"a\nb",ham\none, two,spam\n'))


def test_a_short_row_is_kept(write):
    assert rows_of(write("a.csv", "id,text\n1,hi\n2\n")) == [{"id": "1", "text": "hi"}, {"id": "2", "text": None}]


@pytest.mark.parametrize("header", ["Text\n", "text,\n", ""])
def test_one_column(write, header):
    assert texts_of(write("a.csv", header + 'hi there\n"a, b"\nc, d\nsms\n')) == ["hi there", "a, b", "c, d", "sms"]


def test_repeated_and_missing_names(write):
    source = open_source(write("a.csv", ",id,id,text\n0,1,2,hi\n"))
    assert source.schema.names == ["column_1", "id", "id_3", "text"]


def test_a_guessed_header_is_noted_and_can_be_overruled(write):
    path = write("a.csv", "Ann,hello there\nBob,how are you\n")
    assert "--no-header" in open_source(path).notes[0]
    assert texts_of(path, header=False) == ["hello there", "how are you"]


def test_a_message_that_is_a_column_name_is_no_header(write):
    assert texts_of(write("a.tsv", "ham\ttext\nspam\tmessage\nham\tsee you\n")) == ["text", "message", "see you"]


def test_two_likely_text_columns_need_the_flag(write):
    path = write("a.csv", "subject,details\nhello there,how are you\n")
    with pytest.raises(JuncoError, match="'subject', 'details' with --text-column"):
        texts_of(path)
    assert texts_of(path, text_column="DETAILS") == texts_of(path, text_column="2") == ["how are you"]
    with pytest.raises(JuncoError, match="no column is called 'nope'"):
        texts_of(path, text_column="nope")


def test_a_named_separator(write):
    assert texts_of(write("a.txt", "id~text\n1~a, b\n"), separator="~") == ["a, b"]


@settings(deadline=None, max_examples=60)
@given(
    texts=st.lists(st.text('ab,;"\n\r\t é'), min_size=1, max_size=12),
    block_bytes=st.integers(1, 60),
    separator=st.sampled_from(",;\t"),
    ragged=st.booleans(),
)
def test_any_text_survives_any_block_size(tmp_path_factory, texts, block_bytes, separator, ragged):
    rows = [[number, text, *[""] * (ragged and number % 2)] for number, text in enumerate(texts)]
    path = tmp_path_factory.mktemp("blocks") / "a.csv"
    path.write_bytes(table([["id", "text"], *rows], delimiter=separator).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK_BYTES", block_bytes)
        # Tab-separated text with as many tabs on every line is also a sound file whose quotes enclose nothing.
        assert texts_of(path, quotes=separator == "\t" or None) == texts
