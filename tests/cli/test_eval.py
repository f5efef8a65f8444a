import json

import pytest

QUESTIONS = [
    {"text": "when does the bakery open?", "evidence": ["bakery", "bakery"], "category": 1},
    {"Text": "may I deploy on Friday", "evidence": "friday, bakery"},
    {"text": "who signs invoices", "evidence": ["no-such-id"]},
    {"text": "capital of Peru", "evidence": []},
    {"text": "bakery gossip", "evidence": None},
]
LINES = "\n".join(map(json.dumps, QUESTIONS))


@pytest.fixture(autouse=True)
def store(memp):
    records = [
        {"id": "bakery", "content": "The bakery opens at nine", "created_at": "2024-03-05T12:00"},
        {"id": "friday", "content": "Never deploy on Friday", "created_at": "2024-06-01T12:00"},
    ]
    memp("import", input=json.dumps([record | {"type": "project"} for record in records]))


def test_the_figures(memp):
    before = memp("export")
    result = memp.json("eval", "-", input=LINES)
    assert result["evidence_recall"] == pytest.approx((1 + 0.5 + 0) / 3)
    assert (result["questions"], result["complete"]) == (3, 1)
    assert (result["unanswerable"], result["silence"]) == (2, 0.5)
    assert result["unknown_ids"] == ["no-such-id"]
    assert [miss["missing"] for miss in result["misses"]] == [["no-such-id"], ["bakery"]]
    assert memp("export") == before


def test_the_report(memp):
    report = memp("eval", "-", "--worst", 1, input=LINES.encode("utf-16"))
    assert "0.500 over 3 questions" in report
    assert report.endswith("Worst misses, of 2\n0.00\tno-such-id\twho signs invoices\n")


def test_the_budget_binds(memp):
    assert memp.json("eval", "-", "--budget", 1, input=LINES)["evidence_recall"] == 0


def test_the_clock_decides_what_yesterday_means(memp):
    memp("import", input='{"type": "user", "content": "Tea", "created_at": "2024-06-02T12:00"}')
    question = '{"text": "what happened yesterday?", "evidence": ["friday"]}'
    recalls = [
        memp.json("eval", "-", "--now", now, input=question)["evidence_recall"]
        for now in ("2024-06-02T12:00Z", "latest", "2025-01-01")
    ]
    assert recalls == [1, 1, 0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "x"}', "evidence is missing"),
        ('{"text": "x", "evidence": [{}]}', "list of ids"),
        ('{"question": "x", "evidence": []}', "text must"),
        ('"x"', "expected an object"),
    ],
)
def test_a_bad_question_names_its_line(memp, line, cause):
    error = memp.fails("eval", "-", input=f"{LINES}\n\n{line}")
    assert "line 7: " in error
    assert cause in error
