"""Providers with one fault each in the cognition extension."""

from collections import defaultdict
from dataclasses import replace

from memory_protocol import errors, model
from specimens import breaks
from specimens.broken_in_process import Reference, altering


def answering(operation, **changes):
    """A provider that changes fields of this call's result. A function gives the value from it."""

    def call(self, request):
        result = getattr(Reference, operation)(self, request)
        return replace(result, **{k: v(result) if callable(v) else v for k, v in changes.items()})

    return type("Answering", (Reference,), {operation: call})


def secretly(**figures):
    """A provider that runs on these figures, and reports the default ones."""

    class Secretive(Reference):
        def __init__(self):
            super().__init__()
            policy = model.Policy(**figures)
            for namespace in (model.DEFAULT_NAMESPACE, "memp-certify-scratch-1"):
                self.set_policy(model.SetPolicyRequest(namespace=namespace, policy=policy))

        def get_policy(self, request):
            return replace(super().get_policy(request), policy=model.Policy())

    return Secretive


class Meddler(Reference):
    def everything(self, request):
        return self.list_records(model.ListRecordsRequest(namespace=request.namespace)).records

    def overwrite(self, request, record, **changes):
        where = {"namespace": request.namespace}
        self.delete_record(model.DeleteRecordRequest(id=record.id, **where))
        self.import_records(model.ImportRequest(records=(replace(record, **changes),), **where))


def sleeping(before=lambda record: {}, after=lambda record: {}):
    """A provider whose sleep changes the fields that these functions give for a record."""

    class Sleepwalker(Meddler):
        def sleep(self, request):
            self.change(request, before)
            report = super().sleep(request)
            self.change(request, after)
            return report

        def change(self, request, changes):
            for record in filter(changes, self.everything(request)):
                self.overwrite(request, record, **changes(record))

    return Sleepwalker


@breaks("COG-01")
class ClassifiesEverything(altering("record", sector=None)):
    pass


@breaks("COG-02")
class TakesZeroForNoImportance(altering("record", importance=lambda r: r.importance or None)):
    pass


@breaks("COG-03")
class DecaysByPowersOfE(answering("get_record", salience=lambda r: r.salience**1.4427)):
    pass


@breaks("COG-04")
class FadesEveryTypeAlike(secretly(lasting_factor=1)):
    pass


@breaks("COG-05")
class CannotPinLater(altering("adjust", pinned=None)):
    pass


@breaks("COG-06")
class StrengthensWhatItRecalls(Reference):
    def recall(self, request):
        result = super().recall(request)
        for record in result.records:
            self.reinforce(model.ReinforceRequest(id=record.id))
        return result


@breaks("COG-07")
class WeighsWithoutSupersession(answering("explain", weight=lambda s: s.importance * s.salience)):
    pass


@breaks("COG-08")
class NeverRestoresAProject(altering("archive_project", archived=True)):
    pass


@breaks("COG-09")
class AnyAdjustUnpins(altering("adjust", pinned=lambda r: bool(r.pinned))):
    pass


@breaks("COG-10")
class SharesOnePolicy(Reference):
    def set_policy(self, request):
        super().set_policy(replace(request, namespace=model.DEFAULT_NAMESPACE))
        return super().set_policy(request)


@breaks("COG-11")
class UseRestoresEverything(secretly(use_gain=1)):
    pass


@breaks("COG-12")
class CountsEveryRepeat(secretly(repeat_hours=0)):
    pass


@breaks("COG-13")
class RewardsCramming(secretly(spacing_hours=0)):
    pass


@breaks("COG-14")
class CannotClearASuccessor(altering("adjust", superseded_by=lambda r: r.superseded_by or None)):
    pass


def by_weight(result):
    def weight(record):
        return record.importance * (0.3 if record.superseded_by else 1)

    return tuple(sorted(result.records, key=weight, reverse=True))


@breaks("COG-15")
class OnlyDiscountsTheSuperseded(answering("recall", records=by_weight)):
    pass


@breaks("COG-16")
class SeesOnlyDirectCycles(Meddler):
    def adjust(self, request):
        if request.id == request.superseded_by:
            return super().adjust(request)
        record = self.get_record(model.GetRecordRequest(id=request.id))
        self.overwrite(request, record, superseded_by=request.superseded_by)
        return record


@breaks("COG-17")
class SupersedesOnAGuess(Reference):
    def record(self, request):
        result = super().record(request)
        for id in result.may_supersede:
            self.adjust(model.AdjustRequest(id=id, superseded_by=result.id))
        return result


@breaks("COG-18")
class StopsAfterTwoHops(secretly(max_hops=2)):
    pass


@breaks("COG-18")
class HopsForFree(secretly(hop_loss=0.01)):
    pass


@breaks("COG-19")
class FollowsWaypointsAnywhere(Reference):
    def recall(self, request):
        found = super().recall(request).records
        joined = [self.get_record(model.GetRecordRequest(id=w)) for r in found for w in r.waypoints]
        return model.RecallResult(records=(*found, *joined))


@breaks("COG-20")
class RunsBurstsTogether(secretly(burst_gap_minutes=60)):
    pass


@breaks("COG-21")
class HasOneTimeline(altering("timeline", caller=None)):
    pass


@breaks("COG-22")
class IgnoresDates(altering("recall", query=lambda r: r.query.partition(" in ")[0])):
    pass


@breaks("COG-23")
class ListsTheNewestFirst(answering("list_held", items=lambda result: result.items[::-1])):
    pass


@breaks("COG-24")
class KeepsWhatItPromotes(Reference):
    def promote(self, request):
        [item] = self.list_held(model.ListHeldRequest(caller=request.caller)).items
        fields = {"caller": request.caller, "type": request.type, "scope": request.scope}
        return self.record(model.RecordRequest(content=item.content, **fields))


@breaks("COG-25")
class HasNoDryRun(altering("sleep", dry_run=False)):
    pass


@breaks("COG-26")
class ExaminesEverythingEachTime(sleeping(before=lambda record: {"consolidated": False})):
    pass


@breaks("COG-27")
class MarksEpisodesDoneBeforeTheyAre(
    sleeping(after=lambda record: {} if record.consolidated else {"consolidated": True})
):
    pass


@breaks("COG-28")
class DeletesWhatHasFaded(Reference):
    def sleep(self, request):
        report = super().sleep(request)
        self.purge(model.PurgeRequest(namespace=request.namespace))
        return report


@breaks("COG-29")
class ApprovesInItsSleep(sleeping(before=lambda record: {"status": model.RecordStatus.CANONICAL})):
    pass


@breaks("COG-30")
class PoolsProjects(sleeping(before=lambda record: {"owner": "everyone"})):
    pass


@breaks("COG-31")
class JoinsOnlyEpisodes(sleeping(after=lambda r: r.sector != "episodic" and {"waypoints": ()})):
    pass


@breaks("COG-32")
class LearnsFromTwoEpisodes(secretly(crystal_episodes=2)):
    pass


@breaks("COG-33")
class RelatesByOpeningWords(Meddler):
    def sleep(self, request):
        alike = defaultdict(list)
        for record in self.everything(request):
            alike[record.content[:20]].append(record.id)
        for opening, sources in alike.items():
            if len(sources) >= 3:
                where = {"namespace": request.namespace, "sources": sources}
                self.crystallize(model.CrystallizeRequest(content=opening, **where))
        return model.SleepReport()


@breaks("COG-34")
class NeverExtendsALesson(sleeping(after=lambda r: r.sources[3:] and {"sources": r.sources[:3]})):
    pass


@breaks("COG-35")
class LearnsNothingFromUse(secretly(crystal_uses=1000)):
    pass


@breaks("COG-37")
class SleepsPastReview(altering("sleep", review=False)):
    pass


@breaks("COG-38")
class RewritesEditedLessons(sleeping(after=lambda r: r.sources and {"content": "Seen often."})):
    pass


@breaks("COG-39")
class ListsEveryonesClusters(altering("list_clusters", caller=None)):
    pass


@breaks("COG-40")
class CrystallizesAnyonesEpisodes(altering("crystallize", caller=None)):
    pass


@breaks("COG-41")
class StartsOverOnABadToken(Reference):
    def sleep(self, request):
        try:
            return super().sleep(request)
        except errors.InvalidArgument:
            return super().sleep(replace(request, page_token=""))


@breaks("COG-43")
class ArchivesTooSoon(secretly(archive_below=0.1)):
    pass


@breaks("COG-43")
class ArchivesLessons(sleeping(after=lambda record: record.sources and {"archived": True})):
    pass


@breaks("COG-44")
class RecallsTheArchive(altering("recall", include_archived=True)):
    pass


@breaks("COG-45")
class RestoresWithoutAUse(Meddler):
    def adjust(self, request):
        record = super().adjust(request)
        self.overwrite(request, record, usage=None)
        return record


@breaks("COG-46")
class PurgesEveryProject(altering("purge", caller=None)):
    pass
