import math
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memory_protocol._engine.semantic.minilm import MiniLM
from memory_protocol.errors import FailedPrecondition, InvalidArgument, Unsupported

TEXTS = ["The deploy failed", "Our release broke", "Basil needs sun", "word " * 400]


@pytest.fixture(scope="module")
def packages():
    # Importing onnxruntime is left to MiniLM, which first turns its telemetry off.
    pytest.importorskip("tokenizers")


@pytest.fixture(scope="module")
def folder(packages):
    if not os.environ.get("MEMP_TEST_MODEL"):
        pytest.skip("MEMP_TEST_MODEL does not name a folder with the embedding model")
    return Path(os.environ["MEMP_TEST_MODEL"])


@pytest.fixture(scope="module")
def model(folder):
    return MiniLM(folder)


@pytest.fixture
def flat_copy(folder, tmp_path):
    copy = tmp_path / "flat"
    copy.mkdir()
    for name in ("tokenizer.json", "model_quantized.onnx"):
        shutil.copy(next(folder.rglob(name)), copy)
    return copy


def cosine(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def test_the_name_that_stores_keep_is_stable():
    assert MiniLM.name == "all-MiniLM-L6-v2-int8"


def test_a_paraphrase_is_nearer_than_another_subject(model):
    deploy, release, basil, _ = model.embed(TEXTS)
    assert cosine(deploy, release) > cosine(deploy, basil) + 0.2


@pytest.mark.parametrize(
    "text",
    ["", " \n", "plain", "\x00", "half \ud83d pair", "记忆 🙂", "[SEP]", "x" * 2**20],
    ids=len,
)
def test_any_text_gives_a_unit_vector(model, text):
    [vector] = model.embed([text])
    assert len(vector) == 384
    assert math.hypot(*vector) == pytest.approx(1)


def test_a_vector_does_not_depend_on_its_batch(model):
    assert model.embed(TEXTS) == [model.embed([text])[0] for text in TEXTS]
    assert model.embed([]) == []


def test_threads_get_the_same_vectors(model):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.embed, [TEXTS] * 4)) == [model.embed(TEXTS)] * 4


def test_two_windows_are_read_and_no_more(model):
    one, two = "word " * 254, "word " * 508
    assert model.embed([one + "volcano"]) != model.embed([one + "invoice"])
    assert model.embed([two + "volcano"]) == model.embed([two + "invoice"])


def test_a_bare_string_is_not_embedded_letter_by_letter(model):
    with pytest.raises(InvalidArgument, match="list of texts"):
        model.embed("text")


def test_a_flat_folder_named_by_the_environment_works(model, flat_copy, monkeypatch):
    monkeypatch.setenv("MEMP_MODEL", str(flat_copy))
    assert MiniLM().embed(TEXTS[:1]) == model.embed(TEXTS[:1])


@pytest.mark.parametrize("name", ["tokenizer.json", "model_quantized.onnx"])
def test_a_damaged_file_is_named(flat_copy, name):
    (flat_copy / name).write_bytes((flat_copy / name).read_bytes()[:-1])
    with pytest.raises(FailedPrecondition, match=f"{name} is damaged.*memp model fetch"):
        MiniLM(flat_copy)


def test_a_missing_model_says_in_one_line_how_to_get_it(packages, tmp_path):
    with pytest.raises(FailedPrecondition, match=r"missing.*memp model fetch") as raised:
        MiniLM(tmp_path / "nothing")
    assert "\n" not in str(raised.value)


def test_a_missing_package_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(Unsupported, match="'semantic' extra"):
        MiniLM(tmp_path)


def test_telemetry_is_off_before_onnxruntime_is_imported(monkeypatch, tmp_path):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(Unsupported):
        MiniLM(tmp_path)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
