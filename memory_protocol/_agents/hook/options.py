"""The hook's flags, read by hand: the usual parsers are slow to import, and exit with 2."""

CLAUDE_CODE = "claude-code"
DEFAULT_BUDGET = 2000
DEFAULT_DEADLINE = 3.0
DEFAULT_KEEP_DAYS, LONGEST_KEEP_DAYS = 90, 36_500
_LONGEST_DEADLINE = 600


class Options:
    host = CLAUDE_CODE
    store = ""
    project = ""
    session = ""
    namespace = ""
    semantic: bool | None = None
    budget = DEFAULT_BUDGET
    deadline = DEFAULT_DEADLINE
    capture = False
    keep_days = DEFAULT_KEEP_DAYS
    argv: list[str]


def parse(argv: list[str]) -> Options:
    """Raises `ValueError`, naming the flag but never a value, which may hold a password."""
    options, words = Options(), iter(argv)
    options.argv = argv
    for word in words:
        flag, equals, value = word.partition("=")
        if word in ("--semantic", "--no-semantic"):
            options.semantic = word == "--semantic"
            continue
        if word == "--capture":
            options.capture = True
            continue
        if flag not in _TAKE_A_VALUE:
            what = f"unknown flag {flag:.40}" if flag.startswith("-") else "unexpected argument"
            raise ValueError(f"{what}; see `memp hook --help`")
        if not (value := value if equals else next(words, "")) or value.startswith("--"):
            raise ValueError(f"{flag} needs a value")
        name = flag[2:].replace("-", "_")
        try:
            setattr(options, name, _TAKE_A_VALUE[flag](value))
        except ValueError:
            raise ValueError(f"{flag} must be a number, such as {getattr(Options, name)}") from None
    if not options.host.replace("-", "").isalnum():
        raise ValueError(f"--host must be an agent's name, such as {CLAUDE_CODE}")
    if not 0 < options.deadline <= _LONGEST_DEADLINE:
        raise ValueError(f"--deadline must be above 0 and at most {_LONGEST_DEADLINE} seconds")
    if not 0 < options.keep_days <= LONGEST_KEEP_DAYS:
        raise ValueError(f"--keep-days must be from 1 to {LONGEST_KEEP_DAYS}")
    return options


_TAKE_A_VALUE = {
    "--host": str,
    "--store": str,
    "--project": str,
    "--session": str,
    "--namespace": str,
    "--budget": int,
    "--keep-days": int,
    "--deadline": float,
}
