"""Adds the current public surface to `tests/release/surface.txt`, one promise a line.

Lines are only ever added. `tests/release/test_surface.py` fails when one stops being true.
"""

import ast
import asyncio
import dataclasses
import inspect
import json
import re
import sys
import textwrap
from collections.abc import Iterator
from enum import Enum
from importlib import import_module
from pathlib import Path

import click
from mcp import Client, StdioServerParameters

from memory_protocol._cli import main as memp

ROOT = Path(__file__).parents[1]
RECORD = ROOT / "tests" / "release" / "surface.txt"
MODULES = (
    *(f"memory_protocol{name}" for name in ("", ".errors", ".grpc", ".langgraph", ".model")),
    *(f"memory_protocol.{name}" for name in ("plugin", "rules", "store")),
    *(f"memory_protocol.adapters.{name}" for name in ("anthropic", "openai_agents", "pydantic_ai")),
    *("memory_providers", "memory_conformance", "memory_conformance.testing"),
)
SOURCES = ("memory_protocol", "providers", "conformance")
VARIABLE = re.compile(r"(MEMP|CLAUDE|PLUGIN|XDG)_[A-Z_]+")


def surface() -> set[str]:
    openapi = json.loads((ROOT / "schemas" / "openapi.json").read_text(encoding="utf-8"))
    return {
        *python_surface(),
        *command_surface(memp, "memp"),
        *http_surface(openapi),
        *environment_surface(),
        *mcp_surface(asyncio.run(mcp_tools())),
    }


def broken() -> list[str]:
    """The recorded promises that no longer hold. To require less than before breaks none."""
    now = surface()
    needs = {what: set(ast.literal_eval(names)) for what, names in map(requirement, now) if names}
    return sorted(
        line
        for line in recorded() - now
        for what, names in [requirement(line)]
        if not (what in needs and names and needs[what] <= set(ast.literal_eval(names)))
    )


def requirement(line: str) -> tuple[str, str]:
    what, _, names = line.partition(" requires exactly ")
    return what, names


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
    ours = [base for base in cls.__mro__ if base.__module__.startswith("memory_")]
    members = {name: member for base in reversed(ours) for name, member in vars(base).items()}
    if dataclasses.is_dataclass(cls) or issubclass(cls, tuple) or "__init__" in members:
        yield from call(cls, path)
    for name in {*members, *(name for base in ours for name in attributes(base))}:
        if name in ("__enter__", "__aenter__"):
            yield f"{path}.{name}"
        elif name.startswith(("_", "test_")):
            continue
        elif inspect.isroutine(getattr(cls, name, None)) and callable(getattr(cls, name)):
            awaited = inspect.iscoroutinefunction(getattr(cls, name))
            yield f"{path}.{name} is {'awaited' if awaited else 'called'}"
            yield from call(getattr(cls, name), f"{path}.{name}")
        else:
            yield f"{path}.{name}"


def attributes(cls: type) -> Iterator[str]:
    """Those that the class declares, and those that its constructor sets."""
    yield from inspect.get_annotations(cls)
    if inspect.isfunction(constructor := vars(cls).get("__init__")) and not (
        dataclasses.is_dataclass(cls)
    ):
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(constructor)))):
            match node:
                case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                    yield node.attr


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
        if unpacked := re.search(r"Unpack\[(\w+)]", str(p.annotation)):
            options = inspect.unwrap(function).__globals__[unpacked[1]]
            yield from (f"{path}({name})" for name in options.__annotations__)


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


def environment_surface() -> Iterator[str]:
    for path in (path for folder in SOURCES for path in (ROOT / folder).rglob("*.py")):
        for text in re.findall(r'"(\w+)"', path.read_text(encoding="utf-8")):
            if VARIABLE.fullmatch(text):
                yield f"environment {text}"


async def mcp_tools() -> list:
    command = ["-m", "memory_protocol", "mcp", "--store", "memory:"]
    async with Client(StdioServerParameters(command=sys.executable, args=command)) as client:
        return (await client.list_tools()).tools


def mcp_surface(tools: list) -> Iterator[str]:
    for tool in tools:
        yield f"mcp {tool.name} requires exactly {sorted(tool.input_schema.get('required', []))}"
        for name, shape in tool.input_schema["properties"].items():
            yield f"mcp {tool.name}({name}): {shape.get('type', '')}"
            for value in shape.get("items", shape).get("enum", []):
                yield f"mcp {tool.name}({name}) = {value}"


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
