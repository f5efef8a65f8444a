"""Types and scopes."""

from itertools import product

from memory_conformance._check import check
from memory_conformance._probe import Probe, refused
from memory_conformance._signals import Skip, expect
from memory_conformance._targets._messages import number, text_block
from memory_protocol.model import MemoryScope, MemoryType

_UNDEFINED = (0, 99, -1)


def one_of_each(p: Probe) -> dict[str, dict[str, object]]:
    """Write a record for each declared type and scope; return their types and scopes by id."""
    return {
        p.write(type=type, scope=scope): {"type": type, "scope": scope}
        for type, scope in product(p.types, p.scopes)
    }


@check("TAX-01")
def every_type_goes_with_every_scope(p: Probe) -> None:
    p.expect_stored(one_of_each(p), types=())


@check("TAX-02")
def update_keeps_type_and_scope(p: Probe) -> None:
    written = one_of_each(p)
    for id in written:
        # Front matter in the text is only text.
        other = "reference" if written[id]["type"] == "user" else "user"
        p.rewrite(id, f"---\ntype: {other}\nscope: session\n---\nRevised.", title="Revised")
    p.expect_stored(written, types=())


def _expect_refusals(
    p: Probe, field: str, undeclared: list[MemoryType] | list[MemoryScope]
) -> None:
    if not undeclared and not p.over_wire:
        raise Skip(f"every {field} is declared, and only a gRPC message can carry another")
    name = p.name()
    for member in undeclared:
        with refused(f"Record with the undeclared {field} {member}", f"invalid_{field}"):
            p.submit(id=name, **{field: member})
    valid = {"type": number(p.type), "scope": number(p.scope), "content": [text_block("A note.")]}
    for value in _UNDEFINED if p.over_wire else ():
        with refused(f"Record with the {field} number {value}", f"invalid_{field}"):
            p.raw("Record", id=name, **valid | {field: value})
    expect(p.find(name) is None, "a refused Record was stored")


@check("TAX-03")
def other_types_are_refused(p: Probe) -> None:
    _expect_refusals(p, "type", [type for type in MemoryType if type not in p.types])


@check("TAX-04")
def other_scopes_are_refused(p: Probe) -> None:
    _expect_refusals(p, "scope", [scope for scope in MemoryScope if scope not in p.scopes])
