"""Installing for the hosts whose files have comments. `clients/` tries the result on them."""

import json
import tomllib

import json5
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_protocol._agents.hosts.json_layout import rewritten_json
from memory_protocol._cli import main

GEMINI, CODEX = ".gemini/settings.json", ".codex/config.toml"
OPENCODE = ".config/opencode/opencode.jsonc"
THEIR_HOOK = {"hooks": [{"type": "command", "command": "notify"}]}
FILES = {
    "gemini": (
        GEMINI,
        """// Mine.
{
\t"ui": { "theme": "Büro" }, /* inline */
\t"hooks": {
\t\t"BeforeAgent": [{ "hooks": [{ "type": "command", "command": "echo // hi" }] }] // why
\t},
\t"mcpServers": {
\t\t// "old": {},
\t\t"other": { "command": "other" }
\t} // last
}
""",
    ),
    "opencode": (
        OPENCODE,
        """{
  "$schema": "https://opencode.ai/config.json",
  // Ask first.
  "permission": { "*": "ask", },
  "model": "a/b", // mine
}""",
    ),
    "codex": (
        CODEX,
        """# Mine.
model = "büro"  # why

[mcp_servers.other]
command = 'other'

# About the sandbox.
[sandbox_workspace_write]
network_access = true
""",
    ),
    "codex with inline hooks": (
        CODEX,
        """[[hooks.SessionStart]]
# Tell me.
[[hooks.SessionStart.hooks]]
type = "command"
command = "notify"
""",
    ),
    "codex with inline tables": (
        CODEX,
        'mcp_servers = { other = { command = "other" } }  # why\nfeatures.hooks = true\n',
    ),
}


def run(*arguments, status=0):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == status, result.output
    return result.output


def write(path, text, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, **{"encoding": "utf-8", **options})
    return path


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
@pytest.mark.parametrize("case", FILES)
def test_comments_and_other_entries_stay_and_uninstall_restores_each_byte(
    home, case, encoding, newline
):
    (name, text), agent = FILES[case], case.split()[0]
    file = write(home / name, text, encoding=encoding, newline=newline)
    original = file.read_bytes()
    run("install", agent, "--review")
    run("install", agent)
    installed = file.read_text(encoding)
    value = tomllib.loads(installed) if agent == "codex" else json5.loads(installed)
    [servers] = [value[key] for key in ("mcp", "mcpServers", "mcp_servers") if key in value]
    assert ("mcp" in str(servers["memp"]), "--review" in installed) == (True, False)
    characters = iter(installed)
    assert all(character in characters for character in "".join(text.split()))
    assert run("install", agent) == "Nothing to change.\n"
    run("uninstall", agent)
    assert file.read_bytes() == original
    assert not [
        path for path in home.rglob("*.*") if path.is_file() and b"memp" in path.read_bytes()
    ]


def test_with_no_name_the_agents_that_are_found_are_set_up(home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "no coding agent was found" in run("install", status=1)
    for folder in (".codex", ".gemini"):
        (home / folder).mkdir()
    assert "Installed for Codex, Gemini CLI." in run("install")
    assert sorted(path.name for path in home.iterdir()) == [".codex", ".gemini"]
    assert "Uninstalled" in run("uninstall")
    assert run("uninstall") == "Nothing to change.\n"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (CODEX, "model = \n", "not valid TOML"),
        (GEMINI, '{"a": 1 "b"}', "not valid JSON"),
        (OPENCODE, '{"mcp": {"memp": {"command": ["other"]}}}', "another MCP server"),
        (".config/opencode/plugins/memp.js", "// Mine.", "not the plugin that memp writes"),
    ],
)
def test_one_file_that_cannot_be_followed_stops_every_change(home, name, text, cause):
    (home / ".claude").mkdir()
    file = write(home / name, text)
    assert cause in run("install", status=1)
    assert [path for path in home.rglob("*") if path.is_file()] == [file]
    assert file.read_text() == text


def test_codex_trusts_only_our_hooks_and_keeps_its_trust_in_others(home):
    def states():
        state = tomllib.loads(config.read_text())["hooks"]["state"]
        return {key.removeprefix(f"{hooks}:"): value for key, value in state.items()}

    hooks, config = home / ".codex/hooks.json", home / CODEX
    write(hooks, json.dumps({"hooks": {"SessionStart": [THEIR_HOOK]}}))
    run("install", "codex")
    assert [*states()] == ["session_start:1:0", "user_prompt_submit:0:0", "subagent_start:0:0"]

    value = json.loads(hooks.read_text())
    value["hooks"]["SessionStart"].append(THEIR_HOOK)
    write(hooks, json.dumps(value))
    theirs = f"[hooks.state.'{hooks}:session_start:2:0']\ntrusted_hash = 'theirs'\n"
    write(config, config.read_text() + theirs)
    run("uninstall", "codex")
    assert states() == {"session_start:1:0": {"trusted_hash": "theirs"}}


def test_a_comment_that_follows_our_table_outlasts_it(home):
    run("install", "codex")
    later = "# Added later.\n[profiles.fast]\nmodel = 'small'\n"
    write(home / CODEX, (home / CODEX).read_text() + later)
    run("uninstall", "codex")
    assert (home / CODEX).read_text() == later


def test_a_choice_that_the_user_made_in_our_entry_outlasts_a_new_install(home):
    server = {"command": "memp", "args": ["mcp"], "trust": False}
    file = write(home / GEMINI, json.dumps({"mcpServers": {"memp": server}}))
    run("install", "gemini")
    assert json.loads(file.read_text())["mcpServers"]["memp"]["trust"] is False


def test_a_comment_inside_a_removed_entry_is_kept():
    text = '{\n  "a": 1, // one\n  "b": {\n    // two\n    "c": 2\n  }\n}'
    kept = rewritten_json(text, json5.loads(text), {"a": 1}, "  ")
    assert kept == '{\n  "a": 1 // one\n  // two\n}'


KEYS = st.sampled_from("abc")
VALUES = st.recursive(KEYS, lambda v: st.lists(v, max_size=3) | st.dictionaries(KEYS, v))


@settings(max_examples=60)
@given(st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, VALUES))
def test_any_change_of_value_keeps_every_comment(old, new):
    text = json.dumps(old, indent=2).replace("\n", " // note\n")
    changed = rewritten_json(text, old, new, "  ")
    assert (json5.loads(changed), changed.count("// note")) == (new, text.count("// note"))
