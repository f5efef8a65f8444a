"""`ui`."""

import sys
import threading
import webbrowser
from contextlib import ExitStack

import click

from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.output import note, report
from memory_protocol._server.access import stop_signal
from memory_protocol._support.extras import require_extra
from memory_protocol.errors import FailedPrecondition

_USUAL_PORT = 7071


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"0 picks a free one. [default: {_USUAL_PORT}, or a free one if that is taken]",
)
@click.option("--no-open", is_flag=True, help="Print the address without opening a browser.")
def ui(port: int | None, no_open: bool) -> None:
    """Search, edit and review memory in a browser.

    It runs until interrupted, and gives data only to a browser that has opened its address.
    """
    with require_extra("http"):
        from memory_protocol._server.ui import PageServer

    with open_memory() as memory, stop_signal() as stopping, ExitStack() as stack:
        memory.provider.get_capabilities()  # A wrong address or token fails here, not in the page.
        try:
            server = stack.enter_context(PageServer(memory, _USUAL_PORT if port is None else port))
        except FailedPrecondition:
            if port is not None:
                raise
            server = stack.enter_context(PageServer(memory))
        report({"url": server.url}, server.url)
        sys.stdout.flush()
        note("Press Ctrl-C to stop.")
        if not no_open:  # On a thread, because some launchers return only when the browser quits.
            threading.Thread(
                target=webbrowser.open, args=[server.one_time_url], daemon=True
            ).start()
        stopping.wait()
