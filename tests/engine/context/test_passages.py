import pytest

from memory_protocol.rules import MAX_CONTENT_BYTES

ANSWER = "The kiwi crates are kept in the cold room."


def extents(said):
    return {note.id: note.shown for note in said.notes}


def test_a_long_note_gives_the_passage_that_answers_under_its_headings(memory, add, filler):
    add(manual=f"# Manual\n\n{filler(30)}## Storage\n\n### Fruit\n\n{ANSWER}\n\n{filler(30, 30)}")
    said = memory.context("where are the kiwi crates?", token_budget=300)
    assert said.text.splitlines()[2:-1] == [
        "[manual 2026-03-01, in part: open by id for all]",
        *("# Manual", "## Storage", "### Fruit", ANSWER),
    ]
    assert (extents(said), said.left_out_count) == ({"manual": "part"}, 0)


def test_passages_keep_their_order_and_their_own_headings(memory, add, filler):
    first, second = "# Oslo\n\n## Stock\n\nOne kiwi.\n\n", "# Rome\n\n## Stock\n\nKiwi crates.\n\n"
    add(manual=f"{first}{filler(30)}{second}")
    lines = memory.context("kiwi crates", token_budget=300).text.splitlines()[3:-1]
    assert lines == ["# Oslo", "## Stock", "One kiwi.", "…", "# Rome", "## Stock", "Kiwi crates."]


def test_underlined_headings_and_windows_line_ends_are_read_too(memory, add, filler):
    add(manual=f"{filler(30)}Storage\n=======\n\n{ANSWER}\n".replace("\n", "\r\n"))
    assert f"\n# Storage\n{ANSWER}\n" in memory.context("kiwi", token_budget=300).text


CODE = "```sh\n" + "".join(f"# step {n}\n\nrun --part {n}\n" for n in range(70)) + "ship kiwi\n```"
TABLE = "| Fruit | Crates |\n|---|---|\n" + "| plain old apple | 1 |\n" * 80 + "| kiwi | 7 |"


@pytest.mark.parametrize("block", [CODE, TABLE], ids=["code", "table"])
def test_code_and_tables_stay_whole_if_they_fit(memory, add, filler, block):
    add(manual=f"{filler(20)}## Stock\n\n{block}\n\n{filler(20, 20)}")
    assert f"## Stock\n{block}\n" in memory.context("kiwi", token_budget=700).text


@pytest.mark.parametrize(
    ("block", "start", "end"),
    [(CODE, "```sh\n", "ship kiwi\n```\n"), (TABLE, "| Fruit | Crates |\n|---|---|\n", "| 7 |\n")],
    ids=["code", "table"],
)
def test_those_that_cannot_fit_keep_their_fence_or_their_head(memory, add, block, start, end):
    add(manual=block)
    text = memory.context("kiwi", token_budget=200).text
    assert f"all]\n{start}" in text
    assert text.endswith(f"{end}</memp-memory>")


def test_a_line_keeps_the_list_that_it_introduces(memory, add, filler):
    steps = "".join(f"{n}. Turn the handle and wait for the green lamp.\n" for n in range(1, 20))
    add(manual=f"{filler(30)}## Doors\n\nTo chill a kiwi:\n\n{steps}")
    assert steps in memory.context("chill kiwi", token_budget=500).text


@pytest.mark.parametrize(
    ("padding", "answer", "query"),
    [
        ("Nothing to see here. ", ANSWER, "kiwi crates"),
        ("plain words with no stop ", "kiwi", "kiwi"),
        ("今天的天气非常好。", "猕猴桃放在冷藏室里。", "猕猴桃在哪里"),
        ("Сегодня хорошая погода. ", "Ящики стоят в холодной комнате.", "где ящик"),
    ],
)
def test_an_answer_is_found_deep_in_one_endless_line(memory, add, padding, answer, query):
    half = padding * (MAX_CONTENT_BYTES // 8 // len(padding.encode()))
    add(wall=f"{half}{answer} {half}")
    assert answer in memory.context(query, token_budget=400).text


def test_a_long_note_crowds_out_no_short_one(memory, add):
    add(long="Kiwi pie is good.\n\n" * 900, short="Kiwi pie needs a hot oven.")
    found = extents(memory.context("kiwi pie oven", token_budget=300))
    assert found == {"short": "whole", "long": "part"}


def test_a_note_that_matches_by_its_title_is_read_from_the_top(memory, add, filler):
    add(manual={"title": "Kiwi handbook", "content": filler(40)})
    text = memory.context("kiwi", token_budget=300).text
    assert ("w0x0" in text, "w9x0" in text) == (True, False)


def test_a_long_note_is_whole_when_there_is_room(memory, add, filler):
    add(manual=(content := f"{filler(7)}{ANSWER}"))
    assert content in memory.context("kiwi", token_budget=1000).text


def test_another_part_of_a_note_can_come_later(memory, add, filler):
    add(manual=f"{ANSWER}\n\n{filler(40)}## Plums\n\nPlums are in the shed.")
    first = memory.context("kiwi", token_budget=300)
    later = memory.context("kiwi and plums", token_budget=300, seen=first.marks).text
    assert ("shed" in later, ANSWER in later) == (True, False)
