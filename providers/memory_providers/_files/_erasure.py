"""Drops what a folder keeps beside a record, once that record is erased."""

from collections.abc import Iterable

from memory_providers._files import _memory_md
from memory_providers._files._locks import locked
from memory_providers._files._mirror import Mirror
from memory_providers._files._register import Register


def erase_remains(mirror: Mirror, ids: Iterable[str]) -> list[str]:
    """Even if its file was removed by hand: its note, its path, its lines. Return any warnings."""
    folder, ledger = mirror.folder, mirror.ledger
    mirror.home.drop_old_caches()
    with locked(mirror.home.lock, folder.root):
        folder.sweep(older_than=0)
        mirror.verify(set(), ())
        deleted = ledger.deleted().difference(mirror.catalog.ids.values())
        # What cannot be brought back any more goes too, as its id may quote what is erased.
        past_undoing = {id for id in deleted if not ledger.has_history(id)}
        if not (gone := past_undoing.union(ids).difference(mirror.catalog.ids.values())):
            return []
        with mirror.changing((), catalog=True):
            ledger.keep_notes({id: {} for id in gone})
            places = {*Register(ledger).erase(gone), *(f"{id}.md" for id in gone)}
            ledger.keep_deleted(deleted - gone)
            removed = [place for place in places if "//" not in place and not folder.exists(place)]
            changes = dict.fromkeys(removed, _memory_md.Change(None, None))
            return _memory_md.follow(folder, mirror.catalog, changes)
