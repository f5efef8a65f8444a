"""Servers that get Recall, List, ratification or errors wrong."""

from specimens import breaks
from specimens.plain import (
    CANONICAL,
    CODES,
    FEEDBACK,
    PENDING,
    Fault,
    Plain,
    Reviewing,
    copy_of,
    text_in,
)


@breaks("RCL-01")
class OverTheBudgetByOne(Plain):
    def pack(self, records, budget):
        return super().pack(records, budget + 1)


@breaks("RCL-01")
class GivesEachTypeTheWholeBudget(Plain):
    def pack(self, records, budget):
        of_type = ([record for record in records if record.type == type] for type in self.types)
        return [record for some in of_type for record in Plain.pack(self, some, budget)]


@breaks("RCL-01")
class FailsUnlessAllFit(Plain):
    def pack(self, records, budget):
        if sum(record.tokens for record in records) > budget:
            raise Fault("budget_exceeded")
        return records


class FiltersWithOr(Plain):
    def passes(self, record, request):
        if request.type_filter and request.scope_filter:
            return record.type in request.type_filter or record.scope in request.scope_filter
        return super().passes(record, request)


breaks("RCL-02")(FiltersWithOr)


@breaks("RCL-02")
class RecallReadsOnlyTheFirstType(Plain):
    def Recall(self, request):
        del request.type_filter[1:]
        return super().Recall(request)


@breaks("RCL-03")
class NeverRecallsFeedback(Plain):
    def candidates(self, request):
        return [record for record in super().candidates(request) if record.type != FEEDBACK]


@breaks("RCL-03")
class CapsTheBudgetAtItsDefault(Plain):
    def budget_of(self, request):
        return min(super().budget_of(request), self.default_budget)


@breaks("RCL-04")
class CutsARecordToFit(Plain):
    def pack(self, records, budget):
        if records and records[0].tokens > budget:
            cut = copy_of(records[0])
            self.fill(cut, text_in(cut)[: budget * 4])
            return [cut]
        return super().pack(records, budget)


@breaks("RCL-05")
class AlwaysReturnsOne(Plain):
    def pack(self, records, budget):
        return super().pack(records, budget) or records[:1]


@breaks("RCL-06")
class TakesZeroForNoLimit(Plain):
    def budget_of(self, request):
        return request.token_budget or 10**9


@breaks("RCL-06")
class TakesMinusOneForNoLimit(Plain):
    def budget_of(self, request):
        return 10**9 if request.token_budget < 0 else super().budget_of(request)


class Scoring(Plain):
    def score(self, rank):
        return 1 / (rank + 1)

    def pack(self, records, budget):
        packed = [self.scored(record) for record in super().pack(records, budget)]
        for rank, record in enumerate(packed):
            record.relevance_score = self.score(rank)
        return packed

    def scored(self, record):
        return copy_of(record)


@breaks("RCL-07")
class ScoresInPercent(Scoring):
    def score(self, rank):
        return 100 / (rank + 1)


@breaks("RCL-07")
class StoresItsScores(Scoring):
    def scored(self, record):
        return record


@breaks("RCL-08")
class RanksTheWorstFirst(Scoring):
    def score(self, rank):
        return 1 - super().score(rank)


@breaks("LST-01")
class ListIgnoresTheScope(Plain):
    def listed(self, request):
        del request.scope_filter[:]
        return super().listed(request)


@breaks("LST-02")
class APageSkipsARecord(Plain):
    def page(self, records, start, size):
        page, token = super().page(records, start, size)
        return page, token and str(int(token) + 1)


@breaks("LST-02")
class APageRepeatsARecord(Plain):
    def page(self, records, start, size):
        return super().page(records, start - (start > 0 and size > 1), size)


@breaks("LST-02")
class ListStopsAtAHundred(Plain):
    def listed(self, request):
        return super().listed(request)[:100]


@breaks("LST-02")
class PagesForEver(Plain):
    def page(self, records, start, size):
        return records[start : start + size], str(min(start + size, len(records)))


@breaks("LST-03")
class IgnoresThePageSize(Plain):
    def page(self, records, start, size):
        return records, ""


@breaks("LST-04")
class StartsAgainOnABadToken(Plain):
    def offset_in(self, token):
        return int(token) if token.isdecimal() else 0


@breaks("RAT-01")
class LooksUpTheIdBeforeRefusingReview(Plain):
    def under_review(self, id):
        self.find(id)
        return super().under_review(id)


@breaks("RAT-02")
class LeaksPendingUnderAFilter(Reviewing):
    def candidates(self, request):
        request.include_pending |= bool(request.type_filter)
        return super().candidates(request)


@breaks("RAT-02")
class LeaksAPendingUpdate(Reviewing):
    def UpdateRecord(self, request):
        answer = super().UpdateRecord(request)
        self.records[request.id].status = CANONICAL
        return answer


@breaks("RAT-03")
class ListHidesPending(Reviewing):
    def listed(self, request):
        request.status_filter = request.status_filter or CANONICAL
        return super().listed(request)


@breaks("RAT-03")
class IgnoresIncludePending(Reviewing):
    def candidates(self, request):
        request.include_pending = False
        return super().candidates(request)


@breaks("RAT-04")
class ApproveIsNotSaved(Reviewing):
    def ApproveRecord(self, request):
        return {"result": {"id": self.find(request.id).id, "status": CANONICAL}}


@breaks("RAT-05")
class RejectKeepsTheDraft(Reviewing):
    def RejectRecord(self, request):
        return {"result": {"deleted": self.find(request.id).status == PENDING}}


@breaks("RAT-06")
class RejectDeletesAnything(Reviewing):
    RejectRecord = Plain.DeleteRecord


@breaks("RAT-07")
class UpdateApproves(Reviewing):
    def revise(self, record, request):
        super().revise(record, request)
        record.status = CANONICAL


@breaks("ERR-01")
class DeletesUnknownIdsQuietly(Plain):
    def DeleteRecord(self, request):
        return {"result": {"deleted": self.records.pop(request.id, None) is not None}}


@breaks("ERR-01")
class FindsByPrefix(Plain):
    def find(self, id):
        return super().find(min((key for key in self.records if key.startswith(id)), default=id))


@breaks("ERR-02")
class CallsUnsupportedUnimplemented(Plain):
    codes = CODES | {"ratification_unsupported": "UNIMPLEMENTED"}


@breaks("ERR-03")
class SendsNoDetails(Plain):
    def details(self, fault):
        return []


@breaks("ERR-03")
class HasItsOwnDomain(Plain):
    domain = "example.com"


@breaks("ERR-03")
class NumbersTheScopeErrorWrongly(Plain):
    def details(self, fault):
        info, error = super().details(fault)
        error.category = 3 if fault.category == "invalid_scope" else error.category
        return [info, error]


@breaks("ERR-03")
class CallsNotFoundRetryable(Plain):
    def details(self, fault):
        info, error = super().details(fault)
        error.retryable = True
        return [info, error]


@breaks("ERR-04")
class LetsAnExceptionOut(Plain):
    def offset_in(self, token):
        return int(token or 0)


@breaks("RCL-03")
class FiltersTheNewestHundred(Plain):
    def candidates(self, request):
        newest = list(self.records)[-100:]
        return [record for record in super().candidates(request) if record.id in newest]


@breaks("RCL-07")
class BoostsFeedbackPastOne(Plain):
    def pack(self, records, budget):
        taken = [copy_of(record) for record in super().pack(records, budget)]
        for place, record in enumerate(taken, 1):
            record.relevance_score = (1.5 if record.type == FEEDBACK else 1) / place
        return taken
