"""Notices text that looks like a key or a password. It is a net, not a guarantee."""

import re
from collections.abc import Callable, Iterator, Mapping

from memory_protocol._support.log import warn
from memory_protocol.errors import InvalidArgument

_TEXT_FIELDS = ("content", "title", "summary", "tags", "payload", "id")
_MARKS = ("_", "=", "://", "key", "pass", "pwd", "secret", "token", "bearer", "basic")

# Every repeat is bounded or cannot overlap its neighbour, so a scan is linear in the text.
_SHAPES = {
    "a private key": r"-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
    r"(?s:.*?)(?:-----END[A-Z0-9 ]{0,50}|\Z)"
    r"|PuTTY-User-Key-File-\d(?s:.*?)(?:Private-MAC: |\Z)|AGE-SECRET-KEY-1[A-Z0-9]{40}",
    "an AWS access key": r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "a GitHub or GitLab token": r"\b(?:gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30}"
    r"|glpat-[\w-]{20})",
    "a Slack credential": r"\b(?:xox[abeprs]|xapp)-\d[\w-]{10}"
    r"|hooks\.slack\.com/services/T\w{6,20}/B\w{6,20}/\w{20}",
    "a Google credential": r"\b(?:AIza[\w-]{35}|ya29\.[\w-]{30}|GOCSPX-[\w-]{20})",
    "an API key": r"\b(?:sk-(?:[a-z]{2,8}\d{0,2}-){0,2}(?=[\w-]{0,40}[A-Z])[\w-]{20}"
    r"|sk-[a-z0-9]{20}|[sr]k_(?:live|test)_[A-Za-z0-9]{16}|(?:whsec|npm|hf|gsk)_[A-Za-z0-9]{30}"
    r"|pypi-AgE[\w-]{30}|SG\.[\w-]{22}\.[\w-]{30}|dop_v1_[a-f0-9]{40}|shpat_[a-f0-9]{32})",
    "a signed web token": r"\beyJ[\w-]{8,200}\.eyJ[\w-]{8,4000}\.[\w-]{10}",
}
_KNOWN = {kind: re.compile(rf"(?:{shape})[\w+/=-]*", re.ASCII) for kind, shape in _SHAPES.items()}

_IN_URL = re.compile(r"://[^\s/:@]{0,100}:(?P<value>[^\s/@]{3,200})@")
_IN_HEADER = re.compile(r"\b(?:Bearer|Basic) (?P<value>[\w.~+/=-]{16,200})", re.ASCII)
_GIVEN = (
    r"""["'`*]{0,3}(?:[ \t]{0,8}(?:=>|:=|[:=：])|(?: (?:for|of|to)(?: \S{1,40}){1,4}?)? is:?)"""
)
_VALUE = r"""[ \t*]{0,8}["'`]?(?P<value>[^\s"'`]{6,200})"""
_PASSWORD = re.compile(rf"(?:pass(?:word|wd|phrase)|[_.](?:pass|pwd)){_GIVEN}{_VALUE}", re.I)
# Quoted, or set as in an environment file, even a plain word is a value.
_PLAIN_PASSWORD = re.compile(
    r"""pass(?:word|wd|phrase)(?:=|["']?(?: ?[:=]| is) ?["'])(?P<value>[^\s"'`]{6,200})""", re.I
)
_KEY = re.compile(
    rf"(?:secret|token|(?:api|access|account|private|secret|signing)[ _-]?key){_GIVEN}{_VALUE}",
    re.I,
)
# Where a value is kept, or a stand-in for it: $NAME, <name>, a call, a path, a.b.c, NAME_OF_IT.
_REFERENCE = re.compile(
    r"^(?:[$%]\(?[A-Za-z_]+\b|[<{\[(/~]|\$\{|\.\.?/|\w+://|[\w.]+[(\[])|\.\.\.|…|\*\*\*|(?i:xxxx)"
    r"|^(?:[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[A-Za-z_]+(?:[./][A-Za-z_-]+)+)$"
    r"|^[a-z_]+[./][A-Za-z_-]+(?:[./:][A-Za-z_-]*+\d{0,4}+[A-Za-z_-]*+)+$"
    r"|^(?i:your|example|placeholder|redacted)"
    r"|^(?i:(?:[a-z]+_)*(?:pass|passwd|password|pwd|secret|token))$"
)
# Words that hold a digit and are still words: "base64-encoded", "prod-db-2", "argon2id".
_TERM = r"(?i:(?:base|sha|md|utf|aes|rsa|hs|rs|ed|x|argon|pbkdf|oauth|ipv|v)\d{1,5}[a-z]{0,2})"
_WORDS = re.compile(rf"(?:{_TERM}|[A-Za-z]+|\d+)(?:-(?:{_TERM}|[A-Za-z]+|\d{{1,4}}))+|{_TERM}")


def find_secret(text: str) -> str | None:
    """What kind of secret `text` seems to hold, if any."""
    return next((kind for _, _, kind in _secrets_in(text)), None)


def mask_secrets(text: str, mask: str = "[secret removed]") -> str:
    """`text` with `mask` in the place of each secret."""
    kept, position = [], 0
    for start, end, _ in sorted(_secrets_in(text)):
        if start >= position:
            kept += [text[position:start], mask]
        position = max(position, end)
    return "".join(kept) + text[position:]


def refuse_secrets(fields: Mapping[str, object], *, override: str) -> None:
    """Raise `InvalidArgument`, naming the field but not its text. `override` is how to insist."""
    if finding := _finding(fields):
        raise InvalidArgument(
            f"{finding}, so nothing was stored. "
            f"Say where the secret is kept instead of what it is. {override}"
        )


def warn_of_secrets(request: object) -> None:
    """For a caller that stores what it is given: a write, or a batch of `records`."""
    for written in (request, *getattr(request, "records", ())):
        texts = {name: text for name in _TEXT_FIELDS if (text := getattr(written, name, ""))}
        if finding := _finding(texts):
            warn(f"{finding}; whoever reads the store can see it, and so may a model")
            return


def _finding(fields: Mapping[str, object]) -> str | None:
    for field, value in fields.items():
        for text in value if isinstance(value, list | tuple) else [value]:
            if text and isinstance(text, str) and (kind := find_secret(text)):
                return f"{field} holds what looks like {kind}"
    return None


def _secrets_in(text: str) -> Iterator[tuple[int, int, str]]:
    if not _may_hold_one(text.lower()):
        return
    for kind, shape in _KNOWN.items():
        yield from ((*match.span(), kind) for match in shape.finditer(text))
    for kind, pattern, is_secret in _GIVEN_VALUES:
        for match in pattern.finditer(text):
            value = match["value"].rstrip(".,;:)")
            if not _REFERENCE.search(value) and is_secret(value):
                yield match.start("value"), match.start("value") + len(value), kind


def _may_hold_one(text: str) -> bool:
    """Every write is checked, and most text has neither a telling mark nor a long word."""
    return any(map(text.__contains__, _MARKS)) or max(map(len, text.split()), default=0) >= 16


def _is_password(value: str) -> bool:
    """A plain word after "password is" is nearly always prose: "required", "hashed"."""
    unusual = re.search(r"[\d!@#$%^&*+]", value)
    return len(value) >= 6 and bool(unusual) and not _WORDS.fullmatch(value)


def _is_key(value: str) -> bool:
    mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return len(value) >= 12 and bool(mixed) and not _WORDS.fullmatch(value)


_GIVEN_VALUES: list[tuple[str, re.Pattern[str], Callable[[str], bool]]] = [
    ("a password in a URL", _IN_URL, bool),
    ("a password", _PLAIN_PASSWORD, bool),
    ("a password", _PASSWORD, _is_password),
    ("a key or token", _KEY, _is_key),
    ("a key or token", _IN_HEADER, _is_key),
]
