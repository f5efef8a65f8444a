"""Whatever a page, a help text or a message tells someone to run exists, with those options."""

import re
from pathlib import Path

import click
import pytest

from memory_protocol._cli import main

ROOT = Path(__file__).parents[2]
PLACES = ["*.md", "docs/**/*.md", "examples/*/*.md", "memory_protocol/**/*.py"]
PLACES += ["providers/**/*.py", "conformance/**/*.py"]
INLINE = re.compile(r"`memp ([a-z][^`]*)`")
ON_A_LINE = re.compile(r"(?:^ *|\$ |\| )memp ([a-z](?:.*\\\n)*.*)", re.MULTILINE)


def commands_in(path):
    text = path.read_text(encoding="utf-8")
    code = "\n".join(text.split("```")[1::2]) if path.suffix == ".md" else text
    return INLINE.findall(text) + ON_A_LINE.findall(code)


def slips_in(line):
    command, words = main, re.sub(r"""("[^"]*"|'[^']*')|( [#|;&]| -- ).*""", "", line).split()
    with click.Context(main) as context:
        while isinstance(command, click.Group) and words and re.fullmatch("[a-z][a-z-]*", words[0]):
            if not (command := command.get_command(context, name := words.pop(0))):
                return [name]
        known = {name for p in command.get_params(context) for name in p.opts + p.secondary_opts}
    if command.context_settings.get("ignore_unknown_options"):
        return []
    return [name for name in re.findall(r"(?<!\S)--[a-z-]+", " ".join(words)) if name not in known]


@pytest.mark.parametrize(
    ("line", "slips"),
    [
        ("move-project OLD", ["move-project"]),
        ("project shift OLD", ["shift"]),
        ("recall 'a --b' --bugdet 5 | grep --count x", ["--bugdet"]),
    ],
)
def test_a_slip_is_noticed(line, slips):
    assert slips_in(line) == slips


def test_every_command_that_is_named_exists():
    paths = (path for place in PLACES for path in ROOT.glob(place))
    named = [(path.name, line) for path in paths for line in commands_in(path)]
    assert len(named) > 100
    assert [(*mention, slips) for mention in named if (slips := slips_in(mention[1]))] == []
