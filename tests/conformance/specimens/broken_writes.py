"""Servers that get setup, ids, content or writes wrong."""

import time
import unicodedata
import uuid

from specimens import breaks
from specimens.plain import FEEDBACK, PROJECT_SCOPE, USER, Fault, Plain, text_in


@breaks("CAP-01")
class NeedsConfigureFirst(Plain):
    configured = False

    def Configure(self, request):
        self.configured = True
        return {}

    def Describe(self, request):
        if not self.configured:
            raise Fault("unknown", "not configured", "FAILED_PRECONDITION")
        return super().Describe(request)


@breaks("CAP-02")
class HasNoDefaultBudget(Plain):
    default_budget = 0


@breaks("CAP-02")
class DeclaresNothing(Plain):
    types = scopes = ()


@breaks("CAP-03")
class CallsItselfATool(Plain):
    category = 2


@breaks("CAP-04")
class RequiresAnUndeclaredSetting(Plain):
    def Configure(self, request):
        raise Fault("unknown", "path is required")


@breaks("TAX-01")
class ForcesUserRecordsGlobal(Plain):
    def save(self, record):
        record.scope = 3 if record.type == USER else record.scope
        super().save(record)


@breaks("TAX-02")
class UpdateResetsTheScope(Plain):
    def revise(self, record, request):
        super().revise(record, request)
        record.scope = PROJECT_SCOPE


@breaks("TAX-03")
class ChecksOnlyForAnUnspecifiedType(Plain):
    def check_taxonomy(self, request):
        if not request.type:
            raise Fault("invalid_type")


@breaks("TAX-03")
class AcceptsAnUndeclaredType(Plain):
    def GetCapabilities(self, request):
        answer = super().GetCapabilities(request)
        answer["capabilities"]["supported_types"] = [USER, FEEDBACK]
        return answer


@breaks("TAX-04")
class CallsABadScopeABadType(Plain):
    def check_taxonomy(self, request):
        if request.type not in self.types or request.scope not in self.scopes:
            raise Fault("invalid_type")


@breaks("ID-01")
class PrefersTheTitleToTheSuggestion(Plain):
    def Record(self, request):
        request.id = request.title or request.id
        return super().Record(request)


@breaks("ID-02")
class DerivesUuids(Plain):
    def Record(self, request):
        request.id = request.id or str(uuid.uuid4())
        return super().Record(request)


@breaks("ID-03")
class OverwritesOnCollision(Plain):
    def free_id(self, slug):
        return slug


@breaks("ID-03")
class CountsRecordsForTheSuffix(Plain):
    def free_id(self, slug):
        count = sum(id.startswith(slug) for id in self.records)
        return f"{slug}-{count + 1}" if slug in self.records else slug


@breaks("ID-04")
class KeepsPathsInIds(Plain):
    def slug(self, name):
        return name.lower().replace(" ", "-")


@breaks("ID-04")
class CutsTheSuffixOffALongId(Plain):
    def free_id(self, slug):
        return super().free_id(slug)[:60]


def _changing_text(change):
    class Changing(Plain):
        def text_of(self, blocks):
            return change(super().text_of(blocks))

    return Changing


@breaks("TXT-01")
class TrimsContent(_changing_text(lambda text: text.rstrip() or text)):
    pass


@breaks("TXT-01")
class NormalisesUnicode(_changing_text(lambda text: unicodedata.normalize("NFC", text))):
    pass


@breaks("TXT-01")
class NormalisesLineEnds(_changing_text(lambda text: text.replace("\r\n", "\n"))):
    pass


@breaks("TXT-01")
class EndsAtNul(_changing_text(lambda text: text.partition("\0")[0])):
    pass


@breaks("TXT-03")
class CutsAt64KiB(_changing_text(lambda text: text.encode()[:65535].decode(errors="ignore"))):
    pass


@breaks("TXT-02")
class JoinsBlocksWithANewline(Plain):
    def text_of(self, blocks):
        super().text_of(blocks)
        return "\n".join(block.text.text for block in blocks)


@breaks("TXT-03")
class CutsTitlesAt255(Plain):
    def title_of(self, request):
        return request.title[:255]


@breaks("TXT-04")
class ReadsTitlesAsYaml(Plain):
    def title_of(self, request):
        return request.title.partition(" #")[0]


@breaks("TXT-05")
class DropsImagesSilently(Plain):
    def text_of(self, blocks):
        return super().text_of([block for block in blocks if block.HasField("text")])


@breaks("TXT-05")
class RetitlesBeforeItValidates(Plain):
    def UpdateRecord(self, request):
        if request.HasField("title"):
            self.find(request.id).title = request.title
        return super().UpdateRecord(request)


@breaks("LNK-01")
class KeepsOldLinks(Plain):
    def fill(self, record, text):
        old = list(record.links)
        super().fill(record, text)
        record.links[:] = old or record.links[:]


@breaks("LNK-02")
class RefusesDanglingLinks(Plain):
    def links_in(self, text):
        return [self.find(name).id for name in super().links_in(text)]


@breaks("TOK-01")
class CountsCharacters(Plain):
    def count(self, text):
        return (len(text) + 3) // 4


@breaks("TOK-01")
class RoundsTokensDown(Plain):
    def count(self, text):
        return max(len(text.encode()) // 4, 1)


@breaks("TOK-02")
class KeepsTheOldTokenCount(Plain):
    def revise(self, record, request):
        tokens = record.tokens
        super().revise(record, request)
        record.tokens = tokens


@breaks("WRT-01")
class CachesMisses(Plain):
    def __init__(self):
        super().__init__()
        self.misses = set()

    def GetRecord(self, request):
        if request.id in self.misses or request.id not in self.records:
            self.misses.add(request.id)
            raise Fault("not_found")
        return super().GetRecord(request)


@breaks("WRT-02")
class ServesGetFromAStaleCache(Plain):
    def __init__(self):
        super().__init__()
        self.cache = {}

    def GetRecord(self, request):
        return {"record": self.cache.setdefault(request.id, self.find(request.id))}


@breaks("WRT-02")
class OverwritesWithoutTruncating(Plain):
    def fill(self, record, text):
        super().fill(record, text + text_in(record)[len(text) :])


@breaks("WRT-03")
class LosesTheTitleOnUpdate(Plain):
    def revise(self, record, request):
        super().revise(record, request)
        record.title = request.title


@breaks("WRT-03")
class CannotClearATitle(Plain):
    def revise(self, record, request):
        title = request.title or record.title
        super().revise(record, request)
        record.title = title


@breaks("WRT-04")
class RecallsTheDeleted(Plain):
    def __init__(self):
        super().__init__()
        self.removed = []

    def remove(self, id):
        self.removed.append(self.records.pop(id))

    def candidates(self, request):
        return [r for r in self.removed if self.passes(r, request)] + super().candidates(request)


@breaks("WRT-05")
class MovesCreatedAtByWholeSeconds(Plain):
    def stamp(self, timestamp):
        timestamp.FromSeconds(int(time.time()))

    def revise(self, record, request):
        super().revise(record, request)
        self.stamp(record.created_at)


@breaks("WRT-05")
class RewritesProvenance(Plain):
    def fill(self, record, text):
        record.provenance.recorded_by = "update" if record.id else "record"
        super().fill(record, text)


@breaks("WRT-06")
class NeverMovesUpdatedAt(Plain):
    def revise(self, record, request):
        super().revise(record, request)
        record.updated_at.CopyFrom(record.created_at)


@breaks("WRT-07")
class DeletesByPrefix(Plain):
    def remove(self, id):
        self.records = {key: r for key, r in self.records.items() if not key.startswith(id)}


@breaks("WRT-07")
class RecallTouchesUpdatedAt(Plain):
    def pack(self, records, budget):
        for record in records:
            self.stamp(record.updated_at)
        return super().pack(records, budget)


@breaks("WRT-08")
class KeepsATombstone(Plain):
    """An id that was deleted can be written again, but List goes on hiding it."""

    def __init__(self):
        super().__init__()
        self.tombstones = set()

    def remove(self, id):
        self.tombstones.add(id)
        super().remove(id)

    def listed(self, request):
        return [record for record in super().listed(request) if record.id not in self.tombstones]


class Unlocked(Plain):
    def handle(self, rpc, request):
        return getattr(self, rpc)(request)

    def remove(self, id):
        self.records.pop(id, None)


@breaks("CON-01")
class ChecksAnIdAndThenTakesIt(Unlocked):
    def free_id(self, slug):
        id = super().free_id(slug)
        time.sleep(0.002)
        return id


@breaks("CON-02")
class UpdateResurrects(Unlocked):
    def revise(self, record, request):
        super().revise(record, request)
        time.sleep(0.005)
