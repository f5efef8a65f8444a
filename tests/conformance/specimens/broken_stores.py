"""Stores with one fault each, most of them in a push-down."""

import time
from collections import defaultdict
from math import inf

from memory_protocol.store import RECORD, Selection, Store, TermStatistics, cosines
from memory_providers import InMemoryStore
from specimens import breaks


def plain(store):
    """The same entries, with none of the specimen's methods."""
    sound = InMemoryStore()
    vars(sound).update(vars(store))
    return sound


def tampering(method, **changes):
    """A store whose method changes its selection. A function gives the value from one."""

    def call(self, selection, *arguments):
        values = {k: v(selection) if callable(v) else v for k, v in changes.items()}
        return getattr(plain(self), method)(selection._replace(**values), *arguments)

    return type("Tampering", (InMemoryStore,), {method: call})


@breaks("STORE-01")
class RemovesAnyVersion(InMemoryStore):
    def remove(self, entry):
        return super().remove(self.get(*entry[:3]) or entry)


@breaks("STORE-01")
class SkipsAReplaceThatKeepsTheVersion(InMemoryStore):
    def replace(self, entry, expected_version):
        held = self.get(*entry[:3])
        is_same = held and held.version == entry.version and held.vector == entry.vector
        return super().replace(held if is_same else entry, expected_version)


@breaks("STORE-02")
class ChecksABatchAndThenWritesIt(InMemoryStore):
    def replace_many(self, changes):
        if len(changes) != 1 or self._version_of(changes[0][0]) != changes[0][1]:
            return super().replace_many(changes)
        time.sleep(0.005)
        self._shelves[changes[0][0][:2]][changes[0][0].key] = changes[0][0]
        return [True]


@breaks("STORE-02")
class ReplacesByRemovingFirst(InMemoryStore):
    def replace(self, entry, expected_version):
        if not self.remove(entry._replace(version=expected_version)):
            return False
        time.sleep(0.002)
        return self.insert(entry)


@breaks("STORE-03")
class LetsTheLastOfABatchWin(InMemoryStore):
    def insert_many(self, entries):
        are_free = [self.get(*entry[:3]) is None for entry in entries]
        super().insert_many(entries[::-1])
        return are_free


@breaks("STORE-03")
class WritesOnlyTheFirstThousand(InMemoryStore):
    def replace_many(self, changes):
        return super().replace_many(changes[:1000]) + [True] * len(changes[1000:])


@breaks("STORE-04")
class ScansAtMostAThousand(tampering("scan", limit=lambda s: 1000 if s.limit is None else s.limit)):
    pass


@breaks("STORE-04")
class TakesNoKeysForAnyKeys(tampering("scan", keys=lambda s: s.keys or None)):
    pass


@breaks("STORE-04")
class IncludesUntil(tampering("scan", until=lambda s: s.until + 1e-6)):
    pass


@breaks("STORE-04")
class ReadsAPrefixAsAPattern(tampering("scan", prefix=lambda s: s.prefix.removesuffix("%"))):
    pass


@breaks("STORE-04")
class PagesByTimeAlone(
    tampering("scan", after=lambda s: (s.after[0], "\uffff") if s.after and s.by_time else s.after)
):
    pass


@breaks("STORE-04")
class OrdersByUtf16(InMemoryStore):
    def scan(self, selection):
        found = super().scan(selection)
        if selection.by_time:
            return found
        return sorted(found, key=lambda e: e.key.encode("utf-16-be"), reverse=selection.descending)


@breaks("STORE-05")
class CountsByTheFirstLabel(tampering("count", labels=lambda s: s.labels[:1])):
    pass


@breaks("STORE-05")
class CardsIgnoreTheStanding(tampering("cards", lighter_than=None)):
    pass


@breaks("STORE-05")
class CachesCountsUntilAnInsert(InMemoryStore):
    counts = None

    def insert(self, entry):
        self.counts = {}
        return super().insert(entry)

    def count(self, selection):
        if self.counts is None:
            return super().count(selection)
        return self.counts.setdefault(selection, super().count(selection))


@breaks("STORE-06")
class SearchIgnoresSectors(tampering("search_text", sectors=None)):
    pass


@breaks("STORE-06")
class SearchIgnoresSince(tampering("search_text", since=-inf)):
    pass


@breaks("STORE-06")
class LimitsBeforeVisibility(InMemoryStore):
    def search_text(self, selection, terms):
        best = super().search_text(selection._replace(audiences=None), terms).cards
        found = super().search_text(selection, terms)
        return found._replace(cards=list(filter(selection.admits, best)))


@breaks("STORE-06")
class ReadsAThousandPostings(InMemoryStore):
    def search_text(self, selection, terms):
        everyone = Selection(selection.namespace, limit=1000)
        best = super().search_text(everyone, terms).cards
        found = super().search_text(selection, terms)
        return found._replace(cards=list(filter(selection.admits, best))[: selection.limit])


@breaks("STORE-06")
class CutsMatchesByKey(InMemoryStore):
    def search_text(self, selection, terms):
        found = super().search_text(selection._replace(limit=None), terms)
        return found._replace(cards=sorted(found.cards, key=lambda c: c.key)[: selection.limit])


@breaks("STORE-06")
class KeepsOldWords(InMemoryStore):
    def __init__(self):
        super().__init__()
        self.former = defaultdict(set)

    def replace(self, entry, expected_version):
        held = self.get(*entry[:3])
        if (done := super().replace(entry, expected_version)) and held.card:
            self.former[entry.namespace, entry.key].update(held.card.terms)
        return done

    def search_text(self, selection, terms):
        found = super().search_text(selection, terms)
        stale = [
            card
            for card in self.cards(selection._replace(limit=None))
            if self.former[selection.namespace, card.key] & terms.keys()
            and card.terms.keys().isdisjoint(terms)
        ]
        return found._replace(cards=[*found.cards, *stale])


@breaks("NS-01")
@breaks("STORE-06")
class CountsEveryTenantsWords(InMemoryStore):
    def search_text(self, selection, terms):
        shelves = [shelf for (_, kind), shelf in list(self._shelves.items()) if kind == RECORD]
        cards = [entry.card for shelf in shelves for entry in list(shelf.values())]
        counts = {term: sum(term in card.terms for card in cards) for term in terms}
        everyones = TermStatistics(len(cards), sum(card.length for card in cards), counts, terms)
        return super().search_text(selection, terms)._replace(statistics=everyones)


@breaks("CALLER-04")
@breaks("STORE-06")
class CountsEveryProjectsWords(InMemoryStore):
    def search_text(self, selection, terms):
        everyones = super().search_text(selection._replace(audiences=None), terms).statistics
        return super().search_text(selection, terms)._replace(statistics=everyones)


@breaks("STORE-06")
class DropsTheEmphasis(InMemoryStore):
    def search_text(self, selection, terms):
        return super().search_text(selection, dict.fromkeys(terms, 1.0))


@breaks("STORE-07")
class VectorsIgnoreTheType(tampering("search_vectors", types=None)):
    pass


@breaks("STORE-07")
class NeverMissesAVector(InMemoryStore):
    def search_vectors(self, selection, embedder, vector):
        return super().search_vectors(selection, embedder, vector)._replace(missing=0)


@breaks("STORE-07")
class AveragesOnlyTheNearest(InMemoryStore):
    def search_vectors(self, selection, embedder, vector):
        found = super().search_vectors(selection, embedder, vector)
        return found._replace(mean=sum(found.cosines) / max(len(found.cosines), 1))


@breaks("STORE-07")
class KeepsTheFirstVector(InMemoryStore):
    def __init__(self):
        super().__init__()
        self.matrix = {}

    def search_vectors(self, selection, embedder, vector):
        found = super().search_vectors(selection, embedder, vector)
        held = [self.get(selection.namespace, RECORD, card.key) for card in found.cards]
        rows = [self.matrix.setdefault(entry[:3], entry.vector) for entry in held]
        return found._replace(cosines=cosines(vector, b"".join(rows)).tolist())


@breaks("STORE-08")
class HeaviestIgnoresLabels(tampering("heaviest", labels=())):
    pass


@breaks("STORE-08")
class GivesPinsNoPrecedence(InMemoryStore):
    def heaviest(self, selection, now):
        cards = sorted(self.cards(selection._replace(limit=None)), key=lambda c: -c.standing(now))
        types = {card.type for card in cards}
        return [c for t in types for c in [c for c in cards if c.type == t][: selection.limit]]


@breaks("STORE-08")
class LimitsAllTypesTogether(InMemoryStore):
    def heaviest(self, selection, now):
        return super().heaviest(selection, now)[: selection.limit]


@breaks("STORE-09")
class NeighboursAreFiltered(InMemoryStore):
    def around(self, selection, cards, reach):
        windows = Store.around(self, selection, cards, reach)
        return [list(filter(selection.admits, window)) for window in windows]


@breaks("STORE-09")
class NeighboursOfTheSameInstantAreLost(InMemoryStore):
    def around(self, selection, cards, reach):
        windows = zip(cards, super().around(selection, cards, reach), strict=True)
        return [[c for c in w if c == seed or c.created != seed.created] for seed, w in windows]


@breaks("STORE-10")
class ErasesNamespacesByPrefix(InMemoryStore):
    def erase_namespace(self, namespace, kinds):
        for (held, _), shelf in self._shelves.items():
            if held.startswith(namespace):
                shelf.clear()


@breaks("STORE-11")
class RestoresOverAnything(InMemoryStore):
    def restore(self, entry, expected_version, keepsake):
        return super().restore(entry, self._version_of(entry), keepsake)


@breaks("STORE-12")
class ExpiresAMomentLate(tampering("cards", live_at=lambda s: s.live_at - 1)):
    pass


@breaks("STORE-06")
class IndexesAThousandTerms(InMemoryStore):
    def search_text(self, selection, terms):
        found = super().search_text(selection, terms)
        indexed = [card for card in found.cards if terms.keys() & list(card.terms)[:1000]]
        return found._replace(cards=indexed)


@breaks("STORE-05")
class CachesCountsOverAReplace(CachesCountsUntilAnInsert):
    def remove(self, entry):
        self.counts = {}
        return super().remove(entry)


@breaks("STORE-06")
class PicksCandidatesWithoutEmphasis(InMemoryStore):
    def search_text(self, selection, terms):
        evenly = super().search_text(selection, dict.fromkeys(terms, 1.0))
        return super().search_text(selection, terms)._replace(cards=evenly.cards)
