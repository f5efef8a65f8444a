import pytest

from memory_protocol._support.text_files import decode_text
from memory_protocol.store import guess_text, marked_encoding


@pytest.mark.parametrize("word", ["Привет", "нет"])
def test_one_word_in_a_code_page_is_read_with_a_warning(word, caplog):
    assert decode_text(word.encode("cp1251"), "standard input") == word
    assert "standard input is not UTF-8" in caplog.text


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_needs_no_warning(codec, caplog):
    assert decode_text("Zoë\0".encode(codec), "standard input") == "Zoë\0"
    assert caplog.text == ""


def test_the_helpers_for_store_authors():
    data = "São Paulo não é ação".encode("cp1252")
    text, codec = guess_text(data)
    assert text == data.decode(codec) == "São Paulo não é ação"
    marks = ["utf-8-sig", "utf-16", "utf-32", "utf-16-le", "utf-16-be"]
    assert [marked_encoding("ab".encode(codec)[:4]) for codec in marks] == marks
    assert marked_encoding(b"abcd") is marked_encoding(b"") is None
