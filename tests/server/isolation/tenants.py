"""What each tenant holds, and what one of them tries in order to learn of the others."""

from dataclasses import MISSING, fields
from datetime import UTC, datetime, timedelta

from memory_protocol import Memory, model

from .doors import PROJECT

NOW = datetime(2026, 3, 18, 12, tzinfo=UTC)
# All tenants share these, so that only the namespace keeps them apart.
CALLER = model.Caller(project=PROJECT, session="spector")
FAILURE = "The deploy failed because the build disk was full of old images"


class Tenant:
    """A namespace with something of every kind in it. `word` is in its text alone."""

    def __init__(self, site, namespace, word):
        self.namespace = namespace
        self.token = site.tokens.create(namespace, "review")[1]
        self.memory = memory = Memory(site.provider, CALLER, namespace=namespace, undoable=True)

        def note(id, content, days=0, **others):
            at = (NOW - timedelta(days=days, minutes=len(id))).isoformat()
            return {"id": id, "content": content, "type": "project", "created_at": at} | others

        memory.load(
            [
                *(note("e" * n, f"{FAILURE} on {word}{n}", sector="episodic") for n in (1, 2, 3)),
                note(word, f"Deploy {word} with care", type="user", title=word, tags=[word]),
                note("index", "See [[runbook]], [[zanzibar]] and [[quince]] to deploy"),
                note("faded", f"An old {word} deploy", days=3000),
                note("shelved", f"A shelved {word} deploy", archived=True),
                note("draft", f"A draft {word} deploy", status="pending"),
                note("elsewhere", f"Another {word} deploy", owner="blog"),
            ]
        )
        runbook = f"Deploy to /v1/users from {word}"
        memory.record(runbook, type="project", id="runbook", tags="ops", idempotency_key=word)
        self.version = memory.get("runbook").version
        self.change = memory.changes()[0].id
        self.held = memory.hold(f"Deploy {word} next").id
        memory.for_user("ann").record(f"Ann may deploy {word}", type="user", id="runbook")
        first_page = model.ListRecordsRequest(namespace=namespace, page_size=1)
        self.page_token = site.provider.list_records(first_page).next_page_token

    def everything(self):
        memory = self.memory
        exports = list(memory.export()), list(memory.for_user("ann").export())
        return exports, memory.held(), memory.recall("deploy", explain=True)


def attempts(call, own, other):
    """Requests for `call`: a plain one, and then each field with each value that might leak."""
    values = _values(own, other)
    declared = fields(call.request) if call.request else ()
    names = {field.name: field for field in declared if field.name != "namespace"}
    required = [
        n for n, field in names.items() if field.default is field.default_factory is MISSING
    ]
    plain = {name: values[name][0] for name in required}
    if "caller" in names:
        plain["caller"] = model.to_json(CALLER)
    if "{id}" in str(call):
        plain["id"], names["id"] = values["id"][0], None
    if "id" not in plain:  # Here it may name a new record, which would sort at random.
        values["id"] = [id for id in values["id"] if id != own.held]

    yield plain | {"namespace": other.namespace}
    yield plain
    for tenant in (other.namespace, model.DEFAULT_NAMESPACE):
        yield plain | {"namespace": f"{tenant}/@ann"}
    for name, field in names.items():
        switch = field and field.type in (bool, bool | None)
        assert switch or name in values, f"list values for the new field {name!r} in _values"
        for value in [not field.default] if switch else values[name]:
            if value != plain.get(name):
                yield plain | {name: value}
    if "query" in names:
        yield (
            plain | {"query": "deploy zanzibar disk"} | dict.fromkeys({"explain"} & {*names}, True)
        )
    if "caller" in names:
        yield plain | {"caller": None, "audit": True}


def _values(own, other):
    """A field's name means the same in every request. The first value is the plain one."""
    ids = ["runbook", "zanzibar", "draft", own.held, other.held, own.change, other.change]
    texts = ["Deploy to /v2/users from zanzibar", f"{FAILURE}; see [[zanzibar]]"]
    record = {"type": "user", "scope": "global", "content": "Deploy zanzibar with care"}
    harmless = {
        "type": ["project", "user"],
        "scope": ["project", "global", "session"],
        "types": [["user"]],
        "scopes": [["global"]],
        "status": ["pending"],
        "sector": ["episodic"],
        "sectors": [["episodic"]],
        "kind": ["decision"],
        "tier": ["WORKING"],
        "since": ["2026-03-01T00:00:00Z"],
        "until": ["2026-03-01T00:00:00Z"],
        "as_of": ["2026-03-18T11:58:00Z"],
        "expires_at": ["2026-04-01T00:00:00Z"],
        "model_target": [{"id": "any"}],
        "metadata": [{"namespace": other.namespace}],
        "policy": [{"half_life_days": {"semantic": 1}}],
        **dict.fromkeys(("importance", "interest", "minSalience"), (0.5,)),
        **dict.fromkeys(("token_budget", "page_size", "limit", "topK"), (2,)),
        **dict.fromkeys(("summary", "payload", "turn_id", "working_directory"), ("zanzibar",)),
    }
    return harmless | {
        **dict.fromkeys(("id", "supersedes", "superseded_by"), ids),
        **dict.fromkeys(("content", "text"), texts),
        **dict.fromkeys(("project", "old_project"), ("blog", "theirs")),
        **dict.fromkeys(("title", "idempotency_key"), ("zanzibar",)),
        **dict.fromkeys(("tags", "files_touched", "seen"), (["zanzibar"], ["ops"])),
        "new_project": [PROJECT],
        "session_id": [CALLER.session],
        "caller": [{"project": "theirs"}],
        "config": [{"namespace": other.namespace}],
        "query": ["deploy", "zanzibar"],
        "page_token": [own.page_token, other.page_token],
        "expected_version": [other.version],
        "sources": [["e", "ee", "eee"], ["e", "zanzibar"]],
        "records": [[record | {"id": "zanzibar"}], [record | {"supersedes": "runbook"}]],
        "entries": [other.entries],
    }
