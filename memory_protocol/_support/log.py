"""Warnings for people. They go to the `memory_protocol` logger and never hold record text."""


def warn(message: str) -> None:
    import logging  # Costs a hook a twentieth of its time, and is seldom needed.

    logging.getLogger("memory_protocol").warning("%s", message)
