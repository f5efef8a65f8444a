import secrets
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from memory_protocol import errors
from memory_protocol.store import RECORD, Selection
from memory_providers import PostgresStore

SECRET = "hunter2"


def refused(url, kind, words):
    with pytest.raises(kind, match=words) as caught:
        PostgresStore.from_url(url)
    shown = "".join(traceback.format_exception(caught.value))
    assert SECRET not in shown
    return shown


def with_login(url, login):
    parts = urlsplit(url)
    return parts._replace(netloc=f"{login}@{parts.netloc.rpartition('@')[2]}").geturl()


def with_setting(url, setting):
    return f"{url}{'&' if '?' in url else '?'}options=-c{setting.replace('=', '%3D')}"


def test_servers_that_start_at_once_migrate_once(url, sql):
    with ThreadPoolExecutor(6) as threads:
        for store in list(threads.map(PostgresStore, [url] * 6)):
            assert store.count(Selection("n")) == 0
            store.close()
    assert sql(url, "SELECT version FROM memp.format") == [(2,)]


def test_a_later_migration_runs_once_and_keeps_the_records(store, url, sql, record, monkeypatch):
    from memory_providers._postgres import migrate

    store.insert(record("a"))
    later = "SELECT pg_sleep(0.2); CREATE TABLE memp.later ()"
    monkeypatch.setattr(migrate, "MIGRATIONS", (*migrate.MIGRATIONS, later))
    with ThreadPoolExecutor(3) as threads:
        for upgraded in list(threads.map(PostgresStore, [url] * 3)):
            assert upgraded.get("n", RECORD, "a") == record("a")
            upgraded.close()
    assert sql(url, "SELECT version FROM memp.format") == [(3,)]


def test_a_newer_format_is_refused(store, url, sql):
    sql(url, "UPDATE memp.format SET version = 99")
    refused(url, errors.FailedPrecondition, "format 99.*upgrade")


@pytest.mark.parametrize("table", ["entries", "format"])
def test_foreign_tables_are_refused_and_left_alone(url, sql, table):
    sql(url, f"CREATE SCHEMA memp; CREATE TABLE memp.{table} AS SELECT 1 AS version")
    refused(url, errors.FailedPrecondition, f"not memory-protocol's, such as '{table}'")
    assert sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'memp'") == [(table,)]


def test_an_application_s_tables_in_another_schema_are_no_obstacle(url, sql, record):
    sql(url, "CREATE TABLE public.entries (id integer)")
    assert PostgresStore(url).insert(record("a"))
    assert sql(url, "SELECT * FROM public.entries") == []


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_that_is_not_utf_8_is_refused(new_database, encoding):
    url = new_database(f"TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'")
    refused(url, errors.FailedPrecondition, f"encoded in {encoding}, not UTF-8")


def test_a_read_only_server_is_read_but_not_written(url, record):
    read_only = with_setting(url, "default_transaction_read_only=on")
    refused(read_only, errors.FailedPrecondition, "is read-only")
    PostgresStore(url).insert(record("a"))
    reader = PostgresStore(read_only)
    assert reader.scan(Selection("n")) == [record("a")]
    with pytest.raises(errors.FailedPrecondition, match="is read-only"):
        reader.insert(record("b"))


def test_a_bad_login_is_refused(url):
    refused(with_login(url, f"stranger:{SECRET}"), errors.FailedPrecondition, "user or the pass")


def test_a_missing_database_is_named(url):
    shown = refused(url.replace("memp_test_", "absent_"), errors.FailedPrecondition, "createdb")
    assert "absent_" in shown
    assert (urlsplit(url).password or SECRET) not in shown


def test_an_ordinary_role_needs_only_a_schema_of_its_own(new_database, sql, record, psycopg):
    url, role = new_database(), f"memp_test_{secrets.token_hex(6)}"
    try:
        sql(url, f"CREATE ROLE {role} LOGIN PASSWORD '{SECRET}@/%'")
    except psycopg.errors.InsufficientPrivilege:
        pytest.skip("the user in MEMP_TEST_POSTGRES cannot create roles")
    try:
        theirs = with_login(url, f"{role}:{SECRET}%40%2F%25")
        refused(theirs, errors.FailedPrecondition, "lacks a privilege")
        sql(url, f"CREATE SCHEMA memp AUTHORIZATION {role}")
        store = PostgresStore(theirs)
        assert store.insert(record("a"))
        assert role in store.places()["records"]
        assert SECRET not in store.places()["records"]
        store.close()
    finally:
        sql(url, f"DROP OWNED BY {role}; DROP ROLE {role}")


@pytest.mark.parametrize(
    "shape",
    [
        "postgresql://me:x@{0}@{1}/db",
        "postgresql://me:12/{0}@{1}/db",
        "postgresql://me:12/x?{0}@{1}/db",
        "postgresql://me:{0}%zz@{1}/db",
        "postgresql://me:{0}%ff@{1}/db",
        "postgresql://me:{0}@{1}/db?colour=blue",
        "postgresql://me:{0}@{1}/db\0",
        "postgresql://{1},me:{0}/db",
        "postgresql:me:{0}@{1}/db",
    ],
)
def test_a_malformed_url_is_never_repeated(psycopg, tmp_path, shape):
    nowhere = str(tmp_path).replace("/", "%2F")
    refused(shape.format(SECRET, nowhere), errors.InvalidArgument, "URL cannot be read")


def test_a_closed_store_says_so(store):
    store.close()
    store.close()
    with pytest.raises(errors.FailedPrecondition, match="closed"):
        store.get("n", RECORD, "a")


def test_a_missing_extra_names_its_install_command(tmp_path):
    program = (
        "import sys; sys.modules['psycopg'] = None\n"
        "from memory_providers import PostgresStore\n"
        f"PostgresStore.from_url('postgresql:///db?host={tmp_path}')"
    )
    stderr = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "errors.Unsupported" in stderr
    assert 'pip install ".[postgres]"' in stderr
