import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_protocol._cli import json_input

RECORDS = [
    {"id": "cafe", "type": "project", "content": "The café opens at nine — “sharp”"},
    {"id": "role", "type": "user", "content": "Zoë leads\nthe back end"},
]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
SAVED = {
    "bom": LINES.encode("utf-8-sig"),
    "powershell": LINES.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": LINES.encode("utf-16-le"),
    "cr": LINES.replace("\n", "\r").encode(),
    "blank lines": ("\n" + LINES.replace("\n", "\n \n")).encode(),
    "no last newline": LINES.strip().encode(),
    "code page": LINES.encode("cp1252"),
    "joined": b"".join(line.encode("utf-8-sig") for line in LINES.splitlines(True)) + b"\x1a",
    "array": json.dumps(RECORDS).encode(),
    "pretty array": json.dumps(RECORDS, indent=2).encode(),
    "pretty objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
    "wrapped": json.dumps({"records": RECORDS, "left_out": [], "n": 0}, indent=1).encode(),
    "wrapped last": json.dumps({"left_out": [], "records": RECORDS}).encode(),
    "fenced": f"```json\n# note\n// note\n{LINES}```".encode(),
}


def contents(memp, *options):
    return [record["content"] for record in memp.json("list", *options)["records"]]


@pytest.mark.parametrize("target", ["sqlite:copy.db", "copy"])
def test_an_export_restores_every_field(memp, target):
    memp.add("a", "日本語 \x1b[0m \u2028 [[b]]", "--tag", "x", "--payload", "p", "--pin")
    memp.add("b", "first", "--project", "other", "--kind", "goal", "--idempotency-key", "k")
    memp.add("c", "held", "--review", "--scope", "session", "--session", "s")
    memp("update", "a", "proposed", "--review")
    memp("reinforce", "a")
    memp("policy", "set", "max_hops=2")
    exported = memp("export")
    assert json.loads(exported.splitlines()[0]) == {
        "format": "memory-protocol-export",
        "version": 1,
    }

    assert memp.json("import", "-", "--store", target, input=exported)["imported"] == 3
    assert memp.json("import", "-", "--store", target, input=exported)["skipped"] == 3

    def items(text):  # In a folder, a record's version follows its file's bytes.
        return [json.loads(line) | {"version": None} for line in text.splitlines()]

    assert items(memp("export", "--store", target)) == items(exported)
    assert len(memp("export", "--visible-only").splitlines()) == 2


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(memp, tmp_path, form, piped):
    (tmp_path / "in").write_bytes(SAVED[form])
    result = memp.run("import", "-" if piped else "in", input=SAVED[form] if piped else None)
    assert contents(memp) == [record["content"] for record in RECORDS]
    assert result.stderr.count("Windows-1252") == (form == "code page")


@pytest.mark.parametrize("command", ["list", "recall"])
def test_json_output_imports(memp, command):
    memp("import", input=LINES)
    result = memp.run("import", "--store", "copy", input=memp(command, "--json"))
    assert result.stderr == ""
    assert contents(memp, "--store", "copy") == contents(memp)


@pytest.mark.parametrize(("text", "encoding"), [("Привет", "cp1251"), ("予定の表示", "shift_jis")])
def test_another_code_page_is_guessed_aloud_or_named(memp, text, encoding):
    data = f'{{"type": "user", "content": "{text}"}}'.encode(encoding)
    assert "--encoding" in memp.run("import", "--dry-run", input=data).stderr
    assert "not utf-8" in memp.fails("import", "--encoding", "utf-8", input=data)
    memp("import", "--encoding", encoding, input=data)
    assert contents(memp) == [text]


@pytest.mark.parametrize(
    ("last_line", "cause"),
    [
        ('{"type": "fact", "content": "x"}', "type must be one of"),
        ('{"type": "user"}', "content"),
        ('{"type": "user", "content": "x", "created_at": "May"}', "created_at"),
        ('{"type": "user", "content": "x", "created_at": "0001-01-01T00:00:00Z"}', "out of range"),
        ('{"type": "user", "content": "x", "scope": "session"}', "--session"),
        ('{"type": "user", "content": "x",}', "comma"),
        ('{"type": "user", "content": "cut', "cut short"),
        ('{"type": "user" "content": "x"}', "not valid JSON"),
        ('[{"type": "user", "content": "x"}', "] is missing"),
        ('{"entry": {"kind": "nope", "key": "k", "body": "{}"}}', "nope"),
        ('{"format": "memory-protocol-export", "version": 2}', "newer"),
        ('{"format": "other", "version": 1}', "not from `memp export`"),
        ("id,type,content", "not JSON"),
        ("7", "expected an object"),
        ("\0\1", "not text"),
        pytest.param("[" * 200_000, "too deep", id="deep"),
    ],
)
def test_a_late_fault_names_its_line_and_nothing_is_stored(memp, last_line, cause):
    good = "".join(f'{{"type": "user", "content": "note {n}"}}\r\n' for n in range(1100))
    error = memp.fails("import", input=good + last_line)
    assert "standard input, line 1101: " in error
    assert cause in error
    assert contents(memp) == []


def test_what_is_not_a_file_of_records(memp, tmp_path):
    assert "is empty" in memp.fails("import", input="\n")
    assert "No such file" in memp.fails("import", "absent.jsonl")
    assert "memp export --store" in memp.fails("import", tmp_path)
    assert "cut short" in memp.fails("import", input=LINES.encode("utf-16")[:-1])


def test_a_conflict_exits_1_and_overwrites_nothing(memp):
    memp.add("cafe", "mine")
    result = memp.run("import", "--json", input=LINES)
    assert result.exit_code == 1
    assert json.loads(result.stdout) == {"imported": 1, "skipped": 0, "conflicts": ["cafe"]}
    assert contents(memp) == ["mine", RECORDS[1]["content"]]


def test_dry_run_and_review(memp):
    assert memp.json("import", "--dry-run", input=LINES) == {"records": 2}
    assert contents(memp) == []
    memp("import", input=LINES)
    memp("delete", "role")
    memp("import", "--review", "--store", "copy", input=memp("export"))
    assert memp.ids("list", "--pending", "--store", "copy") == ["cafe"]


@given(
    st.lists(
        st.dictionaries(
            st.sampled_from(["a", "b"]),
            st.text(max_size=400) | st.integers() | st.booleans() | st.floats(allow_nan=False),
        ),
        min_size=1,
    ),
    st.integers(4, 300),
    st.sampled_from(["utf-8", "utf-16"]),
    st.booleans(),
)
def test_where_a_chunk_ends_makes_no_difference(monkeypatch, values, size, encoding, escaped):
    monkeypatch.setattr(json_input, "_CHUNK_BYTES", size)
    text = "\r\n".join(json.dumps(value, ensure_ascii=escaped) for value in values)
    source = json_input.JsonFile(io.BytesIO(text.encode(encoding)), "file", None)
    assert list(source.values("records")) == list(enumerate(values, 1))


def test_a_long_array_on_one_line_is_never_held_whole():
    data = json.dumps({"records": [{"content": "x" * 1000}] * 8000}).encode()
    source = json_input.JsonFile(io.BytesIO(data), "file", None)
    tracemalloc.start()
    try:
        count = sum(1 for _ in source.values("records"))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert count == 8000
    assert peak < len(data) / 8
