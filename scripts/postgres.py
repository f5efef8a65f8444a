"""Starts, stops or restarts a local PostgreSQL that lives in one folder.

    export MEMP_STORE=$(python scripts/postgres.py start /tmp/memp-postgres)

`start` and `restart` print the URL, which stays the same for as long as the folder does. The
server listens on loopback only, and asks for the random password that is in that URL.
"""

import argparse
import os
import pwd
import secrets
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

NO_BINARIES = """PostgreSQL's programs are not on PATH. To get them, with pgvector:
    micromamba create --yes --prefix ./.tools --channel conda-forge postgresql pgvector
    export PATH="$PWD/.tools/bin:$PATH"
"""
USER = DATABASE = "memp"


class Failure(Exception):
    """Something that the person at the terminal has to put right."""


class LocalServer:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self.data = self.folder / "data"
        self.log = self.folder / "log"
        self.url_file = self.folder / "url"
        if not (pg_ctl := shutil.which("pg_ctl")):
            raise Failure(NO_BINARIES.rstrip())
        self.programs = Path(pg_ctl).resolve().parent
        self.account = self._account()

    def start(self, port: int | None = None, primary: str = "") -> str:
        if not self.url_file.exists():
            self._create(port or free_port(), primary)
        url = self.url_file.read_text().strip()
        if port not in (None, urlsplit(url).port):
            raise Failure(f"the server in {self.folder} has the port {urlsplit(url).port}")
        if not self._is_running():
            options = f"-p {urlsplit(url).port} -h 127.0.0.1 -k ''"
            try:
                self._run("pg_ctl", "start", "-D", self.data, "-l", self.log, "-o", options)
            except Failure as failure:
                log = self.log.read_text(errors="replace") if self.log.exists() else ""
                raise Failure("\n".join([str(failure), *log.splitlines()[-5:]])) from None
        return url

    def stop(self, mode: str = "fast") -> None:
        if not self.url_file.exists():
            raise Failure(f"{self.folder} holds no server")
        if self._is_running():
            self._run("pg_ctl", "stop", "-D", self.data, "-m", mode)

    def _create(self, port: int, primary: str) -> None:
        if self.folder.exists() and any(self.folder.iterdir()):
            raise Failure(f"{self.folder} holds other files: name a new or empty folder")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.account:
            os.chown(self.folder, self.account.pw_uid, self.account.pw_gid)
        password = self._copy(primary) if primary else self._initialize()
        self.url_file.touch(0o600)
        self.url_file.write_text(f"postgresql://{USER}:{password}@127.0.0.1:{port}/{DATABASE}\n")

    def _copy(self, primary: str) -> str:
        options = "--write-recovery-conf", "--checkpoint=fast", "--no-sync"
        self._run("pg_basebackup", "-d", primary, "-D", self.data, *options)
        return urlsplit(primary).password or ""

    def _initialize(self) -> str:
        password, password_file = secrets.token_hex(16), self.folder / "password"
        password_file.touch(0o600)
        password_file.write_text(password)
        if self.account:
            os.chown(password_file, self.account.pw_uid, self.account.pw_gid)
        try:
            options = f"--username={USER} --auth=scram-sha-256 --encoding=UTF8 --locale=C"
            self._run("initdb", self.data, f"--pwfile={password_file}", *shlex.split(options))
            create = f"CREATE DATABASE {DATABASE}"
            self._run("postgres", "--single", "-D", self.data, "postgres", input=create)
        finally:
            password_file.unlink()
        return password

    def _is_running(self) -> bool:
        try:
            self._run("pg_ctl", "status", "-D", self.data)
        except Failure:
            return False
        return True

    def _account(self) -> pwd.struct_passwd | None:
        """PostgreSQL refuses to run as root, so root runs it as someone else."""
        if os.geteuid() != 0:
            return None
        if self.data.exists():
            return pwd.getpwuid(self.data.stat().st_uid)
        try:
            return pwd.getpwnam("postgres")
        except KeyError:
            return pwd.getpwnam("nobody")

    def _run(self, program: str, *arguments: object, input: str = "") -> None:
        identity: dict[str, Any] = {}
        hint = ""
        if account := self.account:
            identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
            hint = f"\nIt runs as {account.pw_name}, who must be able to reach it and the folder."
        command = [str(self.programs / program), *map(str, arguments)]
        try:
            done = subprocess.run(
                command, input=input, capture_output=True, text=True, cwd="/", **identity
            )
        except OSError as error:
            raise Failure(f"{error}{hint}") from None
        if done.returncode:
            hint = hint if "Permission denied" in done.stderr else ""
            raise Failure(f"{program} failed: {done.stderr.strip()}{hint}")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["start", "stop", "restart"])
    parser.add_argument("folder", type=Path, help="where the data, the log and the URL are kept")
    parser.add_argument("--port", type=int, help="for a new folder; by default, a free one")
    parser.add_argument("--standby-of", default="", metavar="URL", help="a server of this script")
    parser.add_argument("--crash", action="store_true", help="stop with no clean shutdown")
    arguments = parser.parse_args()
    if arguments.port is not None and not 0 < arguments.port < 65536:
        parser.error("--port must be within 1 to 65535")
    try:
        server = LocalServer(arguments.folder)
        if arguments.action != "start":
            server.stop("immediate" if arguments.crash else "fast")
        if arguments.action != "stop":
            print(server.start(arguments.port, arguments.standby_of))
    except (Failure, OSError) as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
