import json
import os
import random
import string
import subprocess
import sys
from pathlib import Path

import pytest

from memory_protocol._engine.semantic.minilm import MiniLM
from memory_protocol.model import Sector
from memory_protocol.rules._sectors import WEIGHTS_FILE, classify
from memory_protocol.rules._sectors.features import tokenize
from memory_protocol.rules._sectors.weights import SECTORS, Weights, pack

TRAINING = Path(__file__).parents[2] / "training" / "sectors"

ENGLISH = [
    ("We upgraded the mail server last Tuesday", Sector.EPISODIC),
    ("Migrated Grafana to the new host on 2025-02-11", Sector.EPISODIC),
    ("The gateway has a limit of forty connections", Sector.SEMANTIC),
    ("Average staff happiness is 6.9 out of 10", Sector.SEMANTIC),
    ("The user prefers spaces", Sector.SEMANTIC),
    ("Always run `tox -e lint --fix={all}` before you push", Sector.PROCEDURAL),
    ("# Upgrading\n\n- [ ] Stop the app\n- [ ] Copy the files\n- [ ] Start it", Sector.PROCEDURAL),
    ("I’m heartbroken and can’t focus", Sector.EMOTIONAL),
    ("The testers are exasperated with us", Sector.EMOTIONAL),
    ("We chose Go over Java because start-up time mattered more", Sector.REFLECTIVE),
    ("In hindsight, we should have hired sooner", Sector.REFLECTIVE),
]
NOT_ENGLISH_PROSE = [
    "Gestern haben wir den Server neu gestartet, weil das Deployment fehlgeschlagen ist.",
    "Das Team ist total frustriert",
    "Včera jsme nasadili novou verzi a všechno spadlo.",
    "Nejdřív spusť testy, potom commit a push.",
    "Le client est très content de la nouvelle version !",
    "Primero instala las dependencias y luego ejecuta el script.",
    "Ieri abbiamo fatto il deploy in produzione",
    "Estou muito triste com o resultado",
    "Ik ben erg blij met het nieuwe team",
    "Vi valde Postgres eftersom det är enklare",
    "Wczoraj naprawiliśmy błąd w systemie",
    "Kemarin kami memperbaiki server yang rusak",
    "Вчера мы выкатили релиз, и все очень рады!",
    "昨天我们部署了新版本，大家都很开心。",
    "2025-03-01 14:00 に deploy しました",
    "Always run the tests 然后再提交代码并通知团队",
    "أنا سعيد جدا اليوم",
    "def run(steps):\n    for step in steps:\n        step.start()\n    return {'done': True}",
    "if (failed) { retry(); } else { stop(); }",
    '{"deployed": "yesterday", "happy": true}',
    '<div class="angry"><p>Click</p></div>',
    "asdf qwer zxcv hjkl",
    "3f9a1c77e0b24d5a",
    "!!! ???",
    "🙂🙂",
    "\ud83d\x00",
    " \n",
    "",
]


@pytest.fixture(scope="module", params=["no model", "MiniLM"])
def sector_of(request):
    if request.param == "no model":
        return classify
    if not os.environ.get("MEMP_TEST_MODEL"):
        pytest.skip("MEMP_TEST_MODEL does not name a folder with the embedding model")
    model = MiniLM(Path(os.environ["MEMP_TEST_MODEL"]))
    return lambda text: classify(text, model.embed([text])[0])


@pytest.fixture(scope="module")
def training_set():
    if not TRAINING.is_dir():
        pytest.skip("training/ is only in a checkout")
    return [
        (line, sector)
        for sector in Sector
        for line in (TRAINING / f"{sector}.txt").read_text(encoding="utf-8").splitlines()
    ]


@pytest.mark.parametrize(("text", "sector"), ENGLISH)
def test_plain_cases_in_any_case_or_spacing(sector_of, text, sector):
    for typed in (text, text.upper(), f"\ufeff\n  {text}.\n", text.replace("\n", "\r\n")):
        assert sector_of(typed) is sector


@pytest.mark.parametrize("text", NOT_ENGLISH_PROSE, ids=ascii)
def test_all_but_english_prose_is_semantic(sector_of, text):
    assert sector_of(text) is Sector.SEMANTIC


def test_an_accent_reads_the_same_composed_or_not():
    assert tokenize("Cafe\u0301s closed") == tokenize("Caf\u00e9s closed") == ["cafés", "closed"]


def test_random_letters_are_semantic():
    chance = random.Random(0)
    for _ in range(200):
        words = ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(5)]
        assert classify(" ".join(words)) is Sector.SEMANTIC


def test_only_the_start_is_read():
    start = "I am so angry and upset. " * 40
    assert classify(start + "Einfach nur Unsinn. " * 50_000) is Sector.EMOTIONAL


def test_accuracy_on_sentences_written_apart(sector_of, shared_data):
    lines = (shared_data / "sectors.jsonl").read_text(encoding="utf-8").splitlines()
    right = [sector_of(row["text"]) == row["sector"] for row in map(json.loads, lines)]
    assert sum(right) / len(right) >= (0.70 if sector_of is classify else 0.85)


def test_the_training_set_has_no_repeats(training_set):
    assert len({text.lower() for text, _ in training_set}) == len(training_set) >= 1800


def test_the_weights_match_the_features_and_the_training_set(training_set):
    right = sum(classify(text) is sector for text, sector in training_set)
    assert right / len(training_set) > 0.95


def test_classifying_imports_no_numpy():
    program = (
        "import sys; from memory_protocol.rules._sectors import classify;"
        "print(classify('I am thrilled'), 'numpy' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.split() == ["emotional", "False"]


def test_another_embedders_vector_is_refused():
    with pytest.raises(ValueError, match="384 numbers, not 3"):
        classify("The sky is blue", [1.0, 0.0, 0.0])


def test_weights_survive_packing():
    rows = [[0.5, -n, 0.25, *[0.0] * 383, n, -1.0] for n in range(len(SECTORS))]
    weights = Weights(pack(["cat", "ran"], "NP", rows))
    assert weights.word_classes(["ran", "zorbing", "zorb"]) == ["P", "G", "U"]
    assert weights.score_features({"cat", "ran", "zorb"}, 2) == [1.25, -0.75, -2.75, -4.75, -6.75]
    assert weights.score_vector([0.0] * 383 + [1.0]) == [-1, 0, 1, 2, 3]


def test_cut_off_weights_are_refused():
    with pytest.raises(ValueError, match="damaged"):
        Weights(WEIGHTS_FILE.read_bytes()[:-1])
