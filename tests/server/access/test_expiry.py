import json
from datetime import datetime, timedelta

import pytest
from click.testing import CliRunner

from memory_protocol import errors, open_provider
from memory_protocol._cli import main
from memory_protocol._server.access import Gate, Tokens


def test_a_token_ends_by_itself():
    with open_provider("memory:") as provider:
        tokens = Tokens(provider.store)
        gate = Gate(provider, tokens=tokens)
        fresh, secret = tokens.create("acme", "read", lifetime=timedelta(hours=1))
        assert gate.authenticate(f"Bearer {secret}") == fresh
        _, secret = tokens.create("gone", "read", lifetime=timedelta(0))
        with pytest.raises(errors.Unauthenticated, match="expired"):
            gate.describe(f"Bearer {secret}")
        assert "gone" not in gate.namespaces()


def test_the_command_sets_and_lists_the_end(tmp_path):
    def memp(*arguments):
        done = CliRunner().invoke(main, ["token", *arguments, "--json", f"--store={tmp_path}"])
        return json.loads(done.stdout)

    memp("create", "--role=read", "--expires-in=90d")
    (token,) = memp("list")["tokens"]
    start, end = (datetime.fromisoformat(token[name]) for name in ("created_at", "expires_at"))
    assert end - start == timedelta(days=90)
