import json
import subprocess
import sys
from datetime import UTC, datetime


def test_put_history_as_of_expiry_and_metadata(tmp_path):
    def memp(*arguments):
        command = [sys.executable, "-m", "memory_protocol", f"--store={tmp_path}", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert memp("put", "city", "Lives in Oslo.", "--type=user", "--meta=by=a=b") == "city\n"
    then = datetime.now(UTC).isoformat()
    memp("put", "city", "Lives in Bergen.", "--type=user", "--expires=2001-01-01")
    shown = memp("history", "city")
    assert shown.index("Bergen") < shown.index("Oslo")
    assert "Oslo" in memp("recall", "lives", f"--as-of={then}", "--meta=by=a=b")
    assert not json.loads(memp("recall", "--json"))["records"]
    memp("update", "city", "--expires=never")
    assert "Bergen" in memp("recall")
