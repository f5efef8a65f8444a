import platformdirs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_protocol import Caller, Memory, MemoryProvider, errors, model, open_provider, store


def location(url=None):
    with Memory.open(url) as memory:
        status = memory.status()
        return status.provider, status.places[0].location


def test_status_gives_the_real_location(tmp_path, memp_home, monkeypatch):
    odd = tmp_path / "a b?#%20.db"
    assert location(f"sqlite:{odd}") == location(f"sqlite://{odd}") == ("sqlite", str(odd))
    assert odd.exists()
    assert location(tmp_path)[1] == location(f"file:{tmp_path}")[1] == str(tmp_path)
    assert location()[1] == str(memp_home / "memory")
    monkeypatch.setenv("MEMP_STORE", f"sqlite:{odd}")
    assert location() == ("sqlite", str(odd))


def test_an_unknown_scheme_lists_the_known_ones_and_never_falls_back():
    with pytest.raises(errors.InvalidArgument, match=r"'postgress'.*postgresql.*sqlite") as refusal:
        open_provider("postgress://user:secret@localhost/db")
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("memory.db", "write sqlite:memory.db"),
        ("127.0.0.1:50051", "write grpc://127.0.0.1:50051"),
        ("localhost:50051", "write grpc://localhost:50051"),
        ("http://127.0.0.1:7070", "grpc://HOST:PORT"),
        ("json.py:Store", "without .py"),
        ("dbm:notes", "nor is 'dbm' a registered scheme"),
    ],
)
def test_a_url_in_the_wrong_form_is_told_the_right_one(url, advice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(errors.InvalidArgument, match=advice):
        open_provider(url)


def test_a_folder_may_be_named_like_a_database(tmp_path):
    folder = tmp_path / "notes.db"
    with Memory.open(f"file:{folder}") as memory:
        memory.record("Tea", type="user")
    assert location(folder) == ("files", str(folder))


def test_a_factory_and_a_registered_scheme_open(tmp_path, monkeypatch):
    (tmp_path / "acme.py").write_text(
        "from memory_providers import InMemoryStore\n"
        "class Acme(InMemoryStore):\n"
        "    def __init__(self, url='plain'):\n"
        "        super().__init__(); self.url = url\n"
        "    def places(self): return {'records': self.url}\n"
    )
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info" / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info" / "entry_points.txt").write_text(
        "[memory_protocol.providers]\nacme-db = acme:Acme\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert location("acme:Acme")[1] == "plain"
    assert location("acme-db://x")[1] == "acme-db://x"
    with pytest.raises(errors.InvalidArgument, match="acme:Missing"):
        open_provider("acme:Missing")


@settings(max_examples=20)
@given(st.from_regex(r"zz[a-z.+_-]{0,5}:.{0,9}", fullmatch=True))
def test_any_unknown_url_is_a_clear_error(url):
    with pytest.raises(errors.InvalidArgument):
        open_provider(url)


def test_what_a_core_provider_would_ignore_is_refused():
    class Core(MemoryProvider):
        record = get_record = list_records = update_record = delete_record = None

        def recall(self, request):
            return model.RecallResult()

    memory = Memory(Core(), Caller(project="p", session="s"))
    assert memory.recall(token_budget=10).records == ()
    with pytest.raises(errors.Unsupported, match="query needs the 'search' extension"):
        memory.recall("x")
    with pytest.raises(errors.Unsupported, match="cognition"):
        memory.sleep()
    with pytest.raises(errors.RatificationUnsupported):
        memory.approve("x")


@pytest.mark.parametrize("xdg", ["", "/elsewhere"])
def test_the_default_folders_are_the_platforms(monkeypatch, xdg):
    monkeypatch.delenv("MEMP_HOME")
    for variable in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, xdg)
    assert store.data_dir() == platformdirs.user_data_path("memory-protocol", appauthor=False)
    assert store.cache_dir() == platformdirs.user_cache_path("memory-protocol", appauthor=False)
