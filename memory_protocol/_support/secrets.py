"""Notices text that looks like a key or a password. It is a net, not a guarantee."""

import re
from collections.abc import Mapping

from memory_protocol.errors import InvalidArgument

# Every repeat is bounded or cannot overlap its neighbour, so a scan is linear in the text.
_SHAPES = {
    "a private key": r"-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
    r"|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1[A-Z0-9]{40}",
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
_KNOWN = {kind: re.compile(shape, re.ASCII) for kind, shape in _SHAPES.items()}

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
    r"|^(?i:your|example|placeholder|redacted)"
    r"|^(?i:(?:[a-z]+_)*(?:pass|passwd|password|pwd|secret|token))$"
)
_WORDS_AND_A_NUMBER = re.compile(r"(?:[A-Za-z]+|\d+)(?:-(?:[A-Za-z]+|\d{1,4}))+|(?i:argon2\w*)")


def find_secret(text: str) -> str | None:
    """What kind of secret `text` seems to hold, if any."""
    for kind, shape in _KNOWN.items():
        if shape.search(text):
            return kind
    if _values(_IN_URL, text):
        return "a password in a URL"
    if _values(_PLAIN_PASSWORD, text) or any(map(_is_password, _values(_PASSWORD, text))):
        return "a password"
    if any(map(_is_key, (*_values(_KEY, text), *_values(_IN_HEADER, text)))):
        return "a key or token"
    return None


def refuse_secrets(fields: Mapping[str, str], *, override: str) -> None:
    """Raise `InvalidArgument`, naming the field but not its text. `override` is how to insist."""
    for field, text in fields.items():
        if kind := find_secret(text):
            raise InvalidArgument(
                f"{field} holds what looks like {kind}, so nothing was stored. "
                f"Say where the secret is kept instead of what it is. {override}"
            )


def _values(pattern: re.Pattern[str], text: str) -> list[str]:
    found = (match["value"].rstrip(".,;:)") for match in pattern.finditer(text))
    return [value for value in found if value and not _REFERENCE.search(value)]


def _is_password(value: str) -> bool:
    """A plain word after "password is" is nearly always prose: "required", "hashed"."""
    unusual = re.search(r"[\d!@#$%^&*+]", value)
    return len(value) >= 6 and bool(unusual) and not _WORDS_AND_A_NUMBER.fullmatch(value)


def _is_key(value: str) -> bool:
    mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return len(value) >= 12 and bool(mixed) and not _WORDS_AND_A_NUMBER.fullmatch(value)
