import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_protocol.rules._terms import index_terms, is_english, query_families, query_terms


def finds(query, text):
    return not {*query_terms(query), *query_families(query)}.isdisjoint(index_terms(text))


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Wir haben zwei Häuser in Köln", "Haus"),
        ("Die Datenbankverbindung ist langsam", "Datenbank"),
        ("Tengo dos reuniones los lunes", "reunión"),
        ("Nous avons vendu les chevaux", "cheval"),
        ("Ho comprato tre libri", "libro"),
        ("As migrações não funcionam", "migração"),
        ("Vi har köpt bilarna", "bil"),
        ("Me asumme nyt isossa talossa ja viihdymme", "talo"),
        ("Mam dwa koty", "kot"),
        ("Evlerimiz çok büyük", "ev"),
        ("Мы пользуемся книгами", "книга"),
        ("Ми їздили містами", "місто"),
        ("قرأتُ الكِتاب", "كتب"),
        ("Μιλήσαμε με τους ανθρώπους", "άνθρωπος"),
        ("मुझे किताबें पसंद हैं", "किताब"),
        ("Tôi thích uống cà phê", "ca phe"),
        ("Das Deployment läuft über Docker", "how does the deploy work?"),
    ],
)
def test_another_form_of_a_word_is_found_with_no_setting(text, query):
    assert finds(query, text)
    assert not is_english(index_terms(text))


@pytest.mark.parametrize(
    ("text", "found_by", "missed_by"),
    [
        ("1.2.3", ["1.2.3", "v1.2.3", "1.2", "１．２．３"], ["1.3.2", "1.2.4", "2.3", "3"]),
        ("python3.12", ["python", "3.12"], ["3.1", "12"]),
        ("7,500", ["7500", "٧٥٠٠"], ["500", "7"]),
        ("C++17", ["c++", "17"], ["C", "C#"]),
        ("C#, mostly", ["c#"], ["C", "C++", "F#"]),
        ("Use C.", ["c"], ["C#", "C++"]),
        ("用C++写", ["c++"], ["C"]),
    ],
)
def test_versions_and_names_of_languages_stay_whole(text, found_by, missed_by):
    assert [query for query in found_by + missed_by if finds(query, text)] == found_by


@pytest.mark.parametrize(
    "query", ["Was ist das und wo?", "¿Qué es esto?", "qu'est-ce que c'est", "Что это?", "什么"]
)
def test_function_words_are_not_sought(query):
    assert query_terms(query) == query_families(query) == []


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Dan prefers tabs", "dan"),
        ("Pods die at midnight", "die"),
        ("José works at a café", "cafe"),
        ("Der Code steht unter der MIT Lizenz", "MIT"),
        ("Ship it per os", "os"),
        ("add a comment", "comment"),
        ("run ci in a pod", "ci"),
        ("take care over a door", "door"),
    ],
)
def test_a_word_that_is_a_function_word_elsewhere_is_kept(text, word):
    assert finds(word, text)
    assert is_english(index_terms(text)) is (word != "MIT")


@settings(max_examples=200, derandomize=True)
@given(st.text() | st.text("1.,v_C+# aé中ทя\u0301"))
def test_any_text_finds_itself(text):
    terms = index_terms(text)
    assert set(query_terms(text)) <= set(terms)
    assert all(term and len(term.split()) == 1 for term in terms)
