"""The caller extension. Its metadata applies to both services, so most checks try both."""

from memory_conformance._check import check
from memory_conformance._probe import Probe, core_fields, ids, refused
from memory_conformance._signals import expect, expect_equal
from memory_protocol.model import Provenance


def on_each_service(p: Probe) -> list[Probe]:
    return [p, p.acting(extended=False)] if p.over_wire else [p]


def expect_sight(p: Probe, id: str, scope: str, sees: bool, who: str) -> None:
    """Get, List and Recall all show the record to this caller, or all hide it."""
    verb = "hides it from" if sees else "shows it to"
    for view in on_each_service(p):
        found = {
            "Get": view.find(id) is not None,
            "List": id in ids(view.listed(scopes=[scope])),
        }
        recalled = view.recalled(scopes=[scope])
        # Among many others, it may be visible and still not be chosen.
        if not sees or len(view.listed(scopes=[scope])) <= 20:
            found["Recall"] = id in recalled
        for call, shown in found.items():
            expect(shown == sees, f"for a {scope} record, {call} {verb} {who}")


@check("CALLER-01")
def projects_are_apart(p: Probe) -> None:
    p.needs_scope("project")
    for service in on_each_service(p):
        writer = service.in_project()
        assert writer.caller
        id = writer.write(scope="project")
        colleague = p.in_project(project=writer.caller.project)
        expect_sight(colleague, id, "project", True, "another session of its project")
        outsider = p.in_project(session=writer.caller.session)
        expect_sight(outsider, id, "project", False, "another project")
    if "global" in p.scopes:
        expect_sight(
            p.in_project(), writer.write(scope="global"), "global", True, "another project"
        )


@check("CALLER-02")
def sessions_see_their_ancestors(p: Probe) -> None:
    p.needs_scope("session")
    project, root, parent = p.name(), p.name(), p.name()
    writer = p.in_project(project=project, session=parent, ancestors=[root])
    id = writer.write(scope="session")
    expect_sight(writer, id, "session", True, "its own session")
    descendant = p.in_project(
        project=project, ancestors=[*(p.name() for _ in range(30)), parent, root]
    )
    expect_sight(descendant, id, "session", True, "a descendant")
    expect_sight(p.in_project(project=project, session=root), id, "session", False, "an ancestor")
    expect_sight(p.in_project(project=project, ancestors=[root]), id, "session", False, "a sibling")


@check("CALLER-03")
def keys_compare_by_equality(p: Probe) -> None:
    p.needs_scope("project")
    root = f"/{p.name()}/café/{'deep/' * 60}"
    key = f"{root}/a/b-c"
    alike = (
        key.replace("é", "e\u0301"),
        key.replace("é", "è"),
        f"{key}/",
        f"{key} ",
        f"{key[:-1]}d",
    )
    id = p.in_project(project=key).write(scope="project")
    expect_sight(p.in_project(project=key), id, "project", True, "its project")
    for other in (
        f"{root}/a-b/c",
        f"{root}/a/B-C",
        f"{key}/d",
        f"{root}/a",
        f"{root}/a/b_c",
        *alike,
    ):
        expect(p.in_project(project=other).find(id) is None, f"{other!r} is taken for {key!r}")


@check("CALLER-04")
def an_unseen_record_cannot_be_changed(p: Probe) -> None:
    p.needs_scope("project")
    owner = p.in_project()
    before = owner.get(owner.write(scope="project"))
    for outsider in on_each_service(p.in_project()):
        with refused("Update of another project's record", "not_found"):
            outsider.rewrite(before.id, "Overwritten.")
        with refused("Delete of another project's record", "not_found"):
            outsider.delete(before.id)
        id = outsider.write(id=before.id, scope="project")
        expect(id != before.id, "a second project was given an id that the first one holds")
    owner.expect_stored({before.id: core_fields(before)}, scopes=["project"])


@check("CALLER-05")
def no_caller_reaches_everything(p: Probe) -> None:
    for scope in p.scopes:
        for auditor in on_each_service(p):
            id = p.in_project().write(scope=scope)
            listed = ids(auditor.listed(types=[p.type], scopes=[scope]))
            expect(auditor.find(id) and id in listed, f"with no caller, a {scope} record is hidden")
            auditor.rewrite(id, "Corrected by an auditor.")
            auditor.delete(id)


@check("CALLER-06")
def the_session_scope_needs_a_session(p: Probe) -> None:
    p.needs_scope("session")
    for caller in on_each_service(p.in_project(session="")):
        with refused("a session record from a caller with no session", "invalid_scope"):
            caller.submit(scope="session")


@check("CALLER-07")
def provenance_names_the_first_writer(p: Probe) -> None:
    project, source = p.name(), Provenance(session=p.name(), turn="turn 7", writer="Zoë")
    for service in on_each_service(p):
        id = service.in_project(project=project, **vars(source)).write()
        editor = service.in_project(project=project, ancestors=[source.session], writer="Editor")
        editor.rewrite(id, "Revised by someone else.")
        expect_equal(editor.get(id).provenance, source, "provenance")


@check("CALLER-08")
def a_project_moves_whole(p: Probe) -> None:
    p.needs_scope("project")
    old, new = p.name(), p.name()
    source, bystander = p.in_project(project=old), p.in_project(project=f"{old}-2")
    stays = bystander.write(scope="project")
    moved = [source.get(source.write(scope="project", type=type)) for type in p.types]
    count = p.call("move_project", old_project=old, new_project=new).count
    expect_equal(count, len(moved), "the count of moved records")
    wanted = {record.id: core_fields(record) for record in moved}
    p.in_project(project=new).expect_stored(wanted, scopes=["project"])
    expect(not any(source.find(record.id) for record in moved), "the old key still has a record")
    expect(bystander.find(stays), "a record of another project was moved")


@check("CALLER-04")
def later_pages_hide_unseen_records_too(p: Probe) -> None:
    p.needs_scope("project")
    mine, theirs = p.in_project(), p.in_project()
    written = [writer.write(scope="project") for writer in (mine, theirs) * 3]
    for view in on_each_service(mine):
        for records in view.listings(scopes=["project"]):
            shown = set(written).intersection(ids(records))
            expect_equal(shown, set(written[::2]), "what List shows, of two projects' records,")
