"""Relatives of the bugs in `broken_blind`, and providers that would make other checks vacuous."""

import time
from dataclasses import replace

from memory_protocol.model import GetRecordRequest
from specimens import breaks
from specimens.broken_in_process import Reference
from specimens.plain import CANONICAL, PROJECT_SCOPE, Plain, Reviewing, copy_of


@breaks("RAT-03")
class CursorForgetsTheStatus(Reviewing):
    def listed(self, request):
        if request.page_token:
            request.ClearField("status_filter")
        return super().listed(request)


@breaks("SEARCH-04")
class CursorForgetsTheTags(Reference):
    def list_records(self, request):
        return super().list_records(replace(request, tags=()) if request.page_token else request)


@breaks("CALLER-04")
class CursorForgetsTheCaller(Reference):
    def list_records(self, request):
        return super().list_records(
            replace(request, caller=None) if request.page_token else request
        )


@breaks("CON-02")
class ApprovesWhatItReadEarlier(Reviewing):
    def handle(self, rpc, request):
        if rpc != "ApproveRecord":
            return super().handle(rpc, request)
        record = copy_of(self.find(request.id))
        time.sleep(0.02)
        record.status = CANONICAL
        self.save(record)
        return {"result": {"id": record.id, "status": record.status}}


@breaks("CON-02")
class EveryRacingDeleteSucceeds(Plain):
    def handle(self, rpc, request):
        if rpc != "DeleteRecord":
            return super().handle(rpc, request)
        self.find(request.id)
        time.sleep(0.02)
        with self.lock:
            self.records.pop(request.id, None)
        return {"result": {"deleted": True}}


@breaks("HIST-03")
class CannotEraseWhatIsDeleted(Reference):
    def delete_record(self, request):
        self.get_record(GetRecordRequest(id=request.id, caller=request.caller))
        return super().delete_record(request)


@breaks("TOK-01")
class CountsWords(Plain):
    def count(self, text):
        return len(text.split())


@breaks("TOK-02")
class EverythingIsFree(Plain):
    def count(self, text):
        return 0


@breaks("TOK-02")
class EverythingIsOneToken(Plain):
    def count(self, text):
        return 1


@breaks("RCL-03")
class RecallsNothing(Plain):
    def candidates(self, request):
        return []


@breaks("RCL-10")
class RecallsNothingAndHasNoGlobalScope(RecallsNothing):
    scopes = (PROJECT_SCOPE,)
