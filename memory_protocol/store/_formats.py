"""Brings cards up to the current format. Bodies never change, so a card is simply written anew."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache

from memory_protocol.errors import StoreDamaged
from memory_protocol.model import Policy
from memory_protocol.store._card import card_of
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Entry, Selection
from memory_protocol.store._settings import SETTINGS, parse_settings
from memory_protocol.store._store import Store

CARD_FORMAT = "card-format"
"""The kind of the entry that says, by its key, which format a namespace's cards are in."""
_CURRENT = "2"
_PAGE = 200


def with_current_cards(
    entries: Iterable[Entry], get: Callable[[str, str, str], Entry | None]
) -> Iterator[Entry]:
    """`entries` with the cards that this release would write, for a store's own migration.

    `get` is as `Store.get`, and is asked for each namespace's settings. A record that cannot be
    read keeps its card, so that it does not hold the others back.
    """

    @cache
    def policy_in(namespace: str) -> Policy:
        settings = get(namespace, SETTINGS, SETTINGS)
        return parse_settings(settings.body).policy if settings else Policy()

    for entry in entries:
        card = entry.card
        if card:
            with suppress(StoreDamaged, AttributeError):
                card = card_of(decode_record(entry), policy_in(entry.namespace))
        yield entry._replace(card=card)


def renew_cards(store: Store, namespace: str) -> None:
    """Do for any store what ours do as they migrate. If it is cut short, call it again.

    A small namespace that is up to date is only read.
    """
    if store.get(namespace, CARD_FORMAT, _CURRENT):
        return
    selection, is_worth_noting = Selection(namespace, limit=_PAGE), False
    while page := list(store.scan(selection)):
        pairs = zip(page, with_current_cards(page, store.get), strict=True)
        if changes := [(new, old.version) for old, new in pairs if new.card != old.card]:
            store.replace_many(changes)
        is_worth_noting |= bool(changes) or len(page) == _PAGE
        if len(page) < _PAGE:
            break
        selection = selection._replace(after=(0.0, page[-1].key))
    if is_worth_noting:
        store.insert(Entry.of(namespace, CARD_FORMAT, _CURRENT, "{}"))
