import pytest

from memory_protocol.store import RECORD, Card, Entry


@pytest.fixture(scope="module")
def shared_url(new_database):
    return new_database()


@pytest.fixture
def url(shared_url, sql):
    """A database with no store in it."""
    sql(shared_url, "DROP SCHEMA IF EXISTS memp CASCADE")
    return shared_url


@pytest.fixture(scope="session")
def record():
    """Makes an entry with a card."""

    def make(key, body="{}", namespace="n", **fields):
        terms = fields.pop("terms", {"word": 1})
        card = Card(
            key=key,
            audience="global:",
            state="canonical",
            type="user",
            scope="global",
            sector="semantic",
            created=0.0,
            labels=(),
            decay=0.0,
            rank=0.0,
            terms=terms,
            length=sum(terms.values()),
            tokens=1,
            lead="",
            dated=True,
            links=(),
            successor="",
        )
        return Entry.of(namespace, RECORD, key, body)._replace(card=card._replace(**fields))

    return make
