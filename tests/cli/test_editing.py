from click.testing import CliRunner

from memory_protocol import Memory
from memory_protocol._cli import main


def test_update_appends_and_replaces_one_passage(tmp_path):
    def update(*arguments):
        return CliRunner().invoke(main, ["update", "net", *arguments, "--store", str(tmp_path)])

    with Memory.open(tmp_path) as memory:
        memory.record("Port 80.", type="user", id="net")
        assert update("Host: 80 cores.", "--append").exit_code == 0
        assert "more than once" in update("8080", "--replace", "80").stderr
        assert update("Port 8080", "--replace", "Port 80").exit_code == 0
        assert memory.get("net").content == "Port 8080.\nHost: 80 cores."
