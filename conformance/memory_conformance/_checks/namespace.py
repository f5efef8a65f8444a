"""The namespace extension."""

from typing import Any

from memory_conformance._check import check
from memory_conformance._checks.caller import on_each_service
from memory_conformance._probe import Probe, ids, refused
from memory_conformance._signals import expect, expect_equal

# Fixed names, so that a store which keeps something for each namespace does not grow with each run.
ELSEWHERE, YONDER = "memp-certify", "memp-certify é/2"


@check("NS-01")
def nothing_crosses_a_namespace(p: Probe) -> None:
    for service in on_each_service(p.in_project()):
        tenant = service.acting(namespace=ELSEWHERE)
        for scope in p.scopes:
            id = tenant.write("Kept.", scope=scope)
            for outsider in (service, service.acting(namespace=YONDER, caller=None)):
                near: dict[str, Any] = {"types": [p.type], "scopes": [scope]}
                shown = [*ids(outsider.listed(**near)), *outsider.recalled(**near)]
                leaked = id in shown or outsider.find(id)
                expect(not leaked, f"a {scope} record shows in another namespace")
                with refused("Update from another namespace", "not_found"):
                    outsider.rewrite(id, "Overwritten.")
                with refused("Delete from another namespace", "not_found"):
                    outsider.delete(id)
            expect_equal(tenant.get(id).content, "Kept.", "the content")


@check("NS-02")
def each_namespace_has_its_own_ids(p: Probe) -> None:
    name = p.name()
    tenants = [p.acting(namespace=ELSEWHERE), p.acting(namespace=YONDER), p]
    for tenant in tenants:
        expect_equal(tenant.write(f"In {tenant.namespace}.", id=name), name, "the id")
    p.delete(name)
    for tenant in tenants[:-1]:
        expect_equal(tenant.get(name).content, f"In {tenant.namespace}.", "the content")
