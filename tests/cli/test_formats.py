import csv
import io
import json
import os
import re

from crawl_ops.queries.batches import batches_of
from crawl_ops.queries.formats import WRITERS, json_line, write_batches


def write(format, rows, columns, out):
    WRITERS[format](batches_of(rows, columns), columns, out)


def test_csv_cannot_steer_a_terminal_or_a_spreadsheet():
    out = io.BytesIO()
    rows = [{"title": "\x1b=1+1\x07", "fields": {"a": "b\x9bc"}}, {"title": "two\nlines\there", "fields": {}}]
    write("csv", rows, {"title": str, "fields": dict}, out)
    read = list(csv.reader(io.StringIO(out.getvalue().decode("utf-8-sig"))))
    assert read[1:] == [["' =1+1 ", '{"a": "b c"}'], ["two\nlines\there", "{}"]]


def test_csv_is_what_the_csv_module_would_write():
    cells = ["a,b", 'say "é"', "\r", "\n", " padded ", "", None, -1, 0.5, True, "\u2028"]
    out, expected = io.BytesIO(), io.StringIO()
    row = {str(n): cell for n, cell in enumerate(cells)}
    write("csv", [row], {name: str if cell is None else type(cell) for name, cell in row.items()}, out)
    csv.writer(expected).writerows([range(len(cells)), cells])
    assert out.getvalue().decode("utf-8-sig") == expected.getvalue()


def test_only_a_csv_that_starts_a_file_has_the_mark_for_excel(tmp_path):
    reading, writing = os.pipe()
    for out in (os.fdopen(writing, "wb"), (tmp_path / "both.csv").open("ab"), (tmp_path / "both.csv").open("ab")):
        with out:
            write_batches("csv", [{"title": ["Café".encode()]}], {"title": str}, out)
    with os.fdopen(reading, "rb") as pipe:
        assert pipe.read().decode() == "title\r\nCafé\r\n"
    assert (tmp_path / "both.csv").read_bytes().decode() == "\ufeff" + "title\r\nCafé\r\n" * 2


def test_a_cell_that_excel_cannot_hold_is_kept_whole_with_a_warning(caplog):
    out = io.BytesIO()
    write("csv", [{"text": "é" * 32_767}, {"text": "a" * 32_768}], {"text": str}, out)
    assert out.getvalue().endswith(b"a" * 32_768 + b"\r\n")
    assert "Excel will break up 1 row " in caplog.text


def test_a_json_line_is_one_line_for_every_reader():
    row = {"text": "é\n\x1b\x85\x9b\u2028\u2029\u201c", "fields": {"a": [1, None, 2**70]}}
    (line,) = json_line(row).decode().splitlines()
    assert line.isprintable()
    assert json.loads(line) == row
    assert json_line({"query": "\udcff"}) == b'{"query": "?"}\n'


def test_no_space_or_control_character_hides_a_formula():
    texts, out = [f"{chr(code)}=1" for code in range(0x3100)], io.BytesIO()
    write("csv", [{"text": text} for text in texts], {"text": str}, out)
    _, *cells = csv.reader(io.StringIO(out.getvalue().decode(), newline=""))
    formulas = [bool(re.match(r"[\s\x00-\x1f\x7f-\x9f]*[=+@-]", text)) for text in texts]
    assert [len(cell) == 4 and cell[0] == "'" for (cell,) in cells] == formulas


def test_columns_give_the_json_that_rows_would():
    texts = [None, "", "%b", "\\n\n", "\udcff", *(f"a{chr(code)}" for code in (*range(256), 0x2028, 0x2029))]
    rows = [{"text": text, "n": n / 7 or None, "fields": {"a": [text]}, "tags": []} for n, text in enumerate(texts)]
    write("jsonl", rows, {"text": str, "n": float, "fields": dict, "tags": list}, out := io.BytesIO())
    assert out.getvalue() == b"".join(map(json_line, rows))
