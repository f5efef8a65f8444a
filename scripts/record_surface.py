"""Adds the current public surface to `tests/release/surface.txt`, one promise a line.

Lines are only ever added. `tests/release/test_surface.py` fails when one stops being true.
"""

import dataclasses
import inspect
import json
from collections.abc import Iterator
from enum import Enum
from importlib import import_module
from pathlib import Path

import click

from memory_protocol._cli import main as memp

ROOT = Path(__file__).parents[1]
RECORD = ROOT / "tests" / "release" / "surface.txt"
MODULES = (
    *(f"memory_protocol{name}" for name in ("", ".errors", ".grpc", ".langgraph", ".model")),
    *(f"memory_protocol.{name}" for name in ("plugin", "rules", "store")),
    *("memory_providers", "memory_conformance", "memory_conformance.testing"),
)


def surface() -> set[str]:
    openapi = json.loads((ROOT / "schemas" / "openapi.json").read_text(encoding="utf-8"))
    return {*python_surface(), *command_surface(memp, "memp"), *http_surface(openapi)}


def python_surface() -> Iterator[str]:
    described = set()
    for module in map(import_module, sorted(MODULES, key=lambda name: -len(name))):
        for name in module.__all__:
            yield (path := f"{module.__name__}.{name}")
            value = getattr(module, name)
            if callable(value) and value not in described:
                described.add(value)
                yield from (class_surface if inspect.isclass(value) else call)(value, path)


def class_surface(cls: type, path: str) -> Iterator[str]:
    yield from (f"{path} is a {base.__name__}" for base in cls.__mro__[1:-1] if is_named(base))
    if issubclass(cls, Enum):
        yield from (f"{path}.{member.name} = {member.value!r}" for member in cls)
        return
    if inspect.isabstract(cls):  # A new abstract method would break every subclass.
        yield f"{path} requires exactly {sorted(cls.__abstractmethods__)}"
    if dataclasses.is_dataclass(cls) or issubclass(cls, tuple) or "__init__" in vars(cls):
        yield from call(cls, path)
    for name, member in vars(cls).items():
        if not name.startswith(("_", "test_")):
            if inspect.isfunction(member) or isinstance(member, classmethod | staticmethod):
                yield from call(getattr(cls, name), f"{path}.{name}")
            elif isinstance(member, property):
                yield f"{path}.{name}"


def is_named(base: type) -> bool:
    return base.__module__ in ("builtins", "memory_protocol.errors") or base.__name__ == "Store"


def call(function: object, path: str) -> Iterator[str]:
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.name != "self" and "VAR" not in p.kind.name]
    required = [p.name for p in named if p.default is p.empty]
    yield f"{path}() requires exactly {required}"
    for position, p in enumerate(p for p in parameters if p.name != "self"):
        if p.name not in required or p.kind is not p.KEYWORD_ONLY:
            place = "" if p.kind in (p.KEYWORD_ONLY, p.VAR_KEYWORD) else f" at {position}"
            plain = isinstance(p.default, str | int | float | None)
            yield f"{path}({p.name}{place})" + (f" = {p.default!r}" if plain else "")


def command_surface(command: click.Command, path: str) -> Iterator[str]:
    yield f"{path} requires exactly {[p.name for p in command.params if p.required]}"
    for p in command.params:
        takes = "" if getattr(p, "is_flag", False) else " VALUE"
        yield f"{path} {' '.join([*p.opts, *p.secondary_opts])}{takes}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_surface(command.get_command(context, name), f"{path} {name}")


def http_surface(openapi: dict) -> Iterator[str]:
    for route, methods in openapi["paths"].items():
        for method, operation in methods.items():
            schemas = sorted(set(references(operation)))
            yield f"http {method.upper()} {route} uses {schemas}"
    for name, schema in openapi["components"]["schemas"].items():
        if name.endswith("Request"):
            yield f"http {name} requires exactly {sorted(schema.get('required', []))}"
        yield from (f"http {name} = {value}" for value in schema.get("enum", []))
        for field, shape in schema.get("properties", {}).items():
            kinds = [option.get("type", "") for option in shape.get("anyOf", [shape])]
            yield f"http {name}.{field}: {' '.join(filter(None, [*kinds, *references(shape)]))}"


def references(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        if "$ref" in value:
            yield value["$ref"].rpartition("/")[2]
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from references(item)


def recorded() -> set[str]:
    return set(RECORD.read_text(encoding="utf-8").splitlines()) if RECORD.exists() else set()


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded() | surface())), "utf-8")
