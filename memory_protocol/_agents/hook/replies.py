"""What the host reads: one line of JSON. An empty line means that there was nothing to say."""

import json

NOTHING = b"\n"


def context(event: str, text: str, notice: str) -> bytes:
    """Text for the model, and a notice for the user. Either may be empty."""
    reply: dict[str, object] = {"systemMessage": f"memp: {_printable(notice)}"} if notice else {}
    if text:
        reply["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": text}
    return _line(reply) if reply else NOTHING


def failure(cause: BaseException | str) -> bytes:
    """A warning for the user, which the model does not see."""
    said = _printable(str(cause))
    return _line({"systemMessage": f"memp recalled nothing: {said or type(cause).__name__}"})


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text[:500])


def _line(reply: object) -> bytes:
    return json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n"
