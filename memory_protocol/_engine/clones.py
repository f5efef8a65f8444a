"""Clones of one repository share project memory.

A record keeps the key of the clone that wrote it. That clone leaves an entry under its repository's
name, by which the others find it.
"""

import json

from memory_protocol._engine.records.kinds import CLONE
from memory_protocol.model import Caller, MemoryScope
from memory_protocol.rules._derive import digest
from memory_protocol.rules._visibility import audience
from memory_protocol.store._entry import Entry, Selection
from memory_protocol.store._store import Store


def shared_audiences(store: Store, namespace: str, caller: Caller) -> list[str]:
    clones = store.scan(Selection(namespace, CLONE, prefix=digest(caller.repository)))
    # A clone of a local folder has that folder's own key as its repository.
    projects = [caller.repository, *(json.loads(clone.body) for clone in clones)]
    return [audience(MemoryScope.PROJECT, str(project)) for project in projects]


def enrol(store: Store, namespace: str, caller: Caller) -> None:
    place = digest(caller.project)
    key = f"{digest(caller.repository)}-{place}"
    if caller.repository == caller.project or store.get(namespace, CLONE, key):
        return
    # The clones of a repository that was in this folder before must not see the new one's notes.
    store.remove_many([e for e in store.scan(Selection(namespace, CLONE)) if e.key.endswith(place)])
    store.insert(Entry.of(namespace, CLONE, key, json.dumps(caller.project)))
