"""What the host reads: one line of JSON. An empty line means that there was nothing to say."""

import json

NOTHING = b"\n"


def context(event: str, text: str) -> bytes:
    """Text for the model."""
    return _line({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})


def failure(cause: BaseException | str) -> bytes:
    """A warning for the user, which the model does not see."""
    said = "".join(c if c.isprintable() else " " for c in str(cause)[:500])
    return _line({"systemMessage": f"memp recalled nothing: {said or type(cause).__name__}"})


def _line(reply: object) -> bytes:
    return json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n"
