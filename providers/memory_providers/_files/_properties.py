"""What else a file can be found by: its name, its aliases, and keys that are no field of ours."""

import posixpath
import re
from collections import Counter
from collections.abc import Container, Iterator
from urllib.parse import unquote

from memory_protocol import rules
from memory_protocol.model import DEFAULT_NAMESPACE, MemoryRecord, Policy
from memory_protocol.rules._derive import amended
from memory_protocol.store import Entry, encode_record
from memory_providers._files import _format, _names
from memory_providers._files._cache import Catalog
from memory_providers._files._folder import file_of
from memory_providers._files._sources import Source
from memory_providers._files._values import read_list, read_text

_NAME_LABEL = "name:"
_MOST_NAMES = 64
_MOST_CHARACTERS = 20_000
_UNSEARCHED = _format.HEADER_KEYS | {
    *("aliases", "alwaysapply", "cssclass", "cssclasses", "format"),
    *("id", "node_type", "permalink", "verbatim"),
}
_MARKDOWN_LINK = re.compile(r"\]\(<?(?!\w+:)([^()<>#\n]{1,500}\.md)(?:#[^()\n]{0,500})?>?\)")
_RELATIVE_LINK = re.compile(r"\[\[(\.\.?/[^\[\]|#\n]{1,500})")


def entry_of(record: MemoryRecord, source: Source, policy: Policy, shared: Container[str]) -> Entry:
    """The entry of a record, indexed also by what only its file shows.

    `shared` is `shared_names` of the folder.
    """
    document, path = source.document, file_of(source.place)
    keys = [key for key in document.names() if key not in _UNSEARCHED]
    values = (read_text(raw) for raw in document.values(*keys))
    words = " ".join([source.context, *(v for v in values if v not in ("true", "false"))]).strip()
    aliases = [name for raw in document.values("aliases") for name in read_list(raw)]
    # What we write is named after its id, which no other store searches.
    is_ours = bool(document.values("type", nested_only=True))
    if not is_ours or words or "/" in path:
        record = amended(record, links=_links(record, f"{words}\n\n", path, shared, is_ours))
    entry = encode_record(record, DEFAULT_NAMESPACE, policy)
    card = entry.card
    assert card
    names = [*_paths_to(source), *aliases, *map(read_text, document.values("permalink"))]
    named = (_NAME_LABEL + n for n in map(_folded, names[:_MOST_NAMES]) if n not in ("", record.id))
    labels = (*card.labels, *(label for label in dict.fromkeys(named) if label not in card.labels))
    stem = "" if is_ours or source.is_section else _names.stem_of(path)
    if _folded(stem) == _folded(record.title):
        stem = ""
    elif _format.states(document, "type"):  # An agent's name for it mostly repeats the text.
        words, stem = f"{words} {stem.removeprefix(record.type)}".strip(), ""
    terms = Counter(card.terms)
    if words or stem or aliases:
        title = " ".join([stem, *aliases])[:_MOST_CHARACTERS]
        beside = amended(record, content=words[:_MOST_CHARACTERS], title=title, summary="", tags=())
        more = encode_record(beside, DEFAULT_NAMESPACE, policy).card
        assert more
        terms.update(more.terms)
    length = card.length + terms.total() - sum(card.terms.values())
    return entry._replace(card=card._replace(labels=labels, terms=dict(terms), length=length))


def shared_names(catalog: Catalog) -> set[str]:
    """Each file whose name only files of other subfolders share, as a link to it would read."""
    given = set(catalog.ids.values()) if catalog.claims else ()
    rivals = (place for place, claim in catalog.claims.items() if claim not in given)
    return {rules.slugify(place.rpartition(".")[0]) for place in rivals if "//" not in place}


def _paths_to(source: Source) -> Iterator[str]:
    """The file's name, then that with each further folder before it."""
    if not source.is_section:
        yield source.record.id
        parts = source.place.rpartition(".")[0].split("/")
        yield from ("/".join(parts[-count:]) for count in range(2, len(parts) + 1))


def _links(
    record: MemoryRecord, properties: str, path: str, shared: Container[str], is_ours: bool
) -> tuple[str, ...]:
    """As Obsidian reads them: in properties too, by a relative path, and the nearest namesake."""
    here = posixpath.dirname(path)

    def from_top(target: str) -> str:
        return posixpath.normpath(posixpath.join(here, target))

    def as_wiki_link(link: re.Match[str]) -> str:
        target = from_top(unquote(link[1]))
        return "]" if target.startswith("../") or _names.is_index(target) else f"] [[{target}]]"

    text = _RELATIVE_LINK.sub(lambda link: f"[[{from_top(link[1])}", properties + record.content)
    links = rules.extract_links(text if is_ours else _MARKDOWN_LINK.sub(as_wiki_link, text))
    nearest = ((link, rules.slugify(f"{here}/{link}")) for link in links)
    return tuple(dict.fromkeys(near if near in shared else link for link, near in nearest))


def _folded(name: str) -> str:
    return rules.slugify(name.replace("_", "-"))
