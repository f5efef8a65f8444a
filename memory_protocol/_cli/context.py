"""`memp context`: what `recall` finds, as text for a prompt."""

from typing import Any

import click

from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.options import settings
from memory_protocol._cli.output import note, print_json, say
from memory_protocol._cli.reading import recall
from memory_protocol._cli.status import why_empty


@click.command(params=[param for param in recall.params if param.name != "explain"])
def context(query: tuple[str, ...], budget: int, **filters: Any) -> None:
    """Print what best answers QUERY as text for a prompt, all of it within the budget.

    Of a long record it prints the passages that answer. With --strict it prints what the prompt
    hook would add. With no QUERY, what an agent should know at the start of a session.
    """
    with open_memory() as memory:
        result = memory.context(" ".join(query), token_budget=budget, **filters)
        if settings().json:
            print_json(result)
        elif result:
            say(result.text)
        elif result.left_out_count:
            note("Nothing fits. Raise --budget.")
        else:
            note(why_empty(memory))
