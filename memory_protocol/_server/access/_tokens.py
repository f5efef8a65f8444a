"""Bearer tokens, kept in the store itself so that every server over it agrees."""

import json
import re
import secrets
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta
from hashlib import sha256

from memory_protocol._engine.checked_store import checked
from memory_protocol._protocol.operations import Role
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol.errors import FailedPrecondition, NotFound, StoreDamaged
from memory_protocol.model import Request
from memory_protocol.model._record import check_name
from memory_protocol.model._taxonomy import member_of
from memory_protocol.store import Entry, Selection, Store

# A request's namespace cannot hold a control character, so no request reaches these entries.
_NAMESPACE = "\x01access"
_KIND = "token"
_FORMAT = 2
_SECRET = re.compile(r"memp_(?P<id>[0-9a-f]{12})_[0-9a-f]{64}")


@dataclass(frozen=True, kw_only=True)
class Token:
    """What a token allows. Its id is public; its secret is stored only as a hash."""

    id: str
    name: str
    namespace: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None = None
    expires_at: datetime | None = None

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= datetime.now(UTC)

    @property
    def is_in_force(self) -> bool:
        return not (self.revoked_at or self.has_expired)


class Tokens:
    """The tokens of one store. Nothing is cached, so a revocation shows in the next call."""

    def __init__(self, store: Store) -> None:
        self.store = checked(store)

    def create(
        self, namespace: str, role: str, name: str = "", lifetime: timedelta | None = None
    ) -> tuple[Token, str]:
        """A new token and its secret, which cannot be read again."""
        Request(namespace=namespace)
        check_name(name, "name")
        now = datetime.now(UTC)
        while True:
            token = Token(
                id=secrets.token_hex(6),
                name=name,
                namespace=namespace,
                role=member_of(Role, role, "role"),
                created_at=now,
                expires_at=None if lifetime is None else now + lifetime,
            )
            secret = f"memp_{token.id}_{secrets.token_hex(32)}"
            if self.store.insert(_entry(token, _hash(secret))):
                return token, secret

    def verify(self, secret: str) -> Token | None:
        """The token that has this secret, unless it is revoked."""
        match = _SECRET.fullmatch(secret)
        if not match or not (entry := self.store.get(_NAMESPACE, _KIND, match["id"])):
            return None
        token, stored_hash = _read(entry)
        if token.revoked_at or not secrets.compare_digest(stored_hash, _hash(secret)):
            return None
        return token

    def revoke(self, id_or_secret: str) -> Token:
        """End a token. Its entry stays, so that a restarted server still asks for tokens."""
        id = id_or_secret.strip().removeprefix("memp_").partition("_")[0]
        while id.isalnum() and (entry := self.store.get(_NAMESPACE, _KIND, id)):
            token, _ = _read(entry)
            token = replace(token, revoked_at=token.revoked_at or datetime.now(UTC))
            if self.store.replace(_entry(token, ""), entry.version):
                return token
        raise NotFound("no token has that id; `memp token list` shows the ids")

    def all(self) -> list[Token]:
        """Every token, revoked ones too, the oldest first."""
        tokens = (_read(entry)[0] for entry in self.store.scan(Selection(_NAMESPACE, _KIND)))
        return sorted(tokens, key=lambda token: token.created_at)

    def exist(self) -> bool:
        """Whether a token was ever made in this store."""
        return any(self.store.scan(Selection(_NAMESPACE, _KIND, limit=1)))


def tokens_of(provider: MemoryProvider, where: Store | bool = True) -> Tokens | None:
    """The tokens that a server should ask for: none, a given store's or the provider's own."""
    if isinstance(where, Store):
        return Tokens(where)
    store = getattr(provider, "store", None)
    if where and isinstance(store, Store) and (tokens := Tokens(store)).exist():
        return tokens
    return None


def _hash(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow password hash would add nothing.
    return sha256(secret.encode()).hexdigest()


def _entry(token: Token, secret_hash: str) -> Entry:
    # A server that reads only format 1 would honour a token past its end, so it must refuse it.
    body = {"format": _FORMAT if token.expires_at else 1, "sha256": secret_hash, **asdict(token)}
    return Entry.of(_NAMESPACE, _KIND, token.id, json.dumps(body, default=datetime.isoformat))


def _read(entry: Entry) -> tuple[Token, str]:
    try:
        body = json.loads(entry.body)
        if body["format"] > _FORMAT:
            raise FailedPrecondition(f"token {entry.key} needs a newer memory-protocol; upgrade")
        token = Token(
            id=entry.key,
            name=body["name"],
            namespace=body["namespace"],
            role=Role(body["role"]),
            created_at=datetime.fromisoformat(body["created_at"]),
            revoked_at=body["revoked_at"] and datetime.fromisoformat(body["revoked_at"]),
            expires_at=body.get("expires_at") and datetime.fromisoformat(body["expires_at"]),
        )
        return token, body["sha256"]
    except (ValueError, KeyError, TypeError) as error:
        raise StoreDamaged(f"the stored token {entry.key} cannot be read") from error
