"""Resolves `[[links]]`, always among the records that the caller can see."""

from __future__ import annotations

from collections.abc import Iterable

from memory_protocol import model
from memory_protocol._engine.records.paging import after, page_token, position_in
from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import MemoryRecord
from memory_protocol.rules._ids import fold_name, is_valid_id
from memory_protocol.store._card import LINK, NAME, names_of
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Card, Selection

_SOURCES_A_PAGE = 200
_LINKS_A_PAGE = 4000
_NAMESAKES = 50


def resolve_links(workspace: Workspace, among: Selection, names: Iterable[str]) -> dict[str, Card]:
    """The record that each name leads to: by its id, its folded id, its alias, or its title."""
    store = workspace.store
    folded = {name: fold_name(name) for name in names}
    keys = tuple(filter(is_valid_id, {*folded, *folded.values()}))
    by_key = {card.key: card for card in store.cards(among._replace(keys=keys, limit=None))}
    resolved = {
        name: card for name in folded if (card := by_key.get(name) or by_key.get(folded[name]))
    }
    wanted = {NAME + fold: name for name, fold in folded.items() if fold and name not in resolved}
    if not wanted:
        return resolved
    namesakes = among._replace(any_label=tuple(wanted), limit=_NAMESAKES * len(wanted))
    # A card lists its names by strength of claim, and the scan is in order of id.
    claims: dict[str, tuple[int, Card]] = {}
    for card in store.cards(namesakes):
        for strength, label in enumerate(x for x in card.labels if x.startswith(NAME)):
            if label in wanted and (label not in claims or strength < claims[label][0]):
                claims[label] = strength, card
    return resolved | {
        name: claims[NAME + fold][1]
        for name, fold in folded.items()
        if name not in resolved and NAME + fold in claims
    }


def list_links(workspace: Workspace, request: model.ListLinksRequest) -> model.ListLinksResult:
    position = position_in(request.page_token)
    sources = workspace.visible._replace(after=after(position), limit=_SOURCES_A_PAGE)
    links: list[model.Link] = []
    if request.id:
        record = decode_record(entry := workspace.find(request.id))
        # A store may know more names for it, such as a file's aliases.
        labels = entry.card.labels if entry.card else ()
        names = {*names_of(record), *(x[len(NAME) :] for x in labels if x.startswith(NAME))}
        sources = sources._replace(any_label=tuple(LINK + name for name in names if name))
        if not position:
            links += _links_from(workspace, record)
    cards = workspace.store.cards(sources)
    last = cards[-1].key if len(cards) == _SOURCES_A_PAGE else ""
    for source in workspace.each_record([c for c in cards if c.links and c.key != request.id]):
        links += (
            link for link in _links_from(workspace, source) if request.id in ("", link.target)
        )
        if len(links) > _LINKS_A_PAGE:
            last = source.id
            break
    return model.ListLinksResult(
        links=tuple(link for link in links if not (request.dangling_only and link.target)),
        next_page_token=page_token(last) if last else "",
    )


def _links_from(workspace: Workspace, record: MemoryRecord) -> list[model.Link]:
    if not record.links:
        return []
    targets = resolve_links(workspace, workspace.visible, record.links)
    return [
        model.Link(source=record.id, name=name, target=targets[name].key if name in targets else "")
        for name in record.links
    ]
