"""The loop's longest pause during 200 concurrent calls: `AsyncMemory`, and `Memory` on the loop."""

import argparse
import asyncio
import tempfile
import time
from collections.abc import Awaitable, Callable
from uuid import uuid4

from memory_protocol import AsyncMemory, Memory

CALLS = 200
TICK = 0.001


async def longest_pause(call: Callable[[int], Awaitable[object]]) -> tuple[float, float]:
    """In milliseconds, with the time that all the calls took."""
    started = last = time.perf_counter()
    calls, longest = asyncio.gather(*map(call, range(CALLS))), 0.0
    while not calls.done():
        await asyncio.sleep(TICK)
        longest, last = max(longest, time.perf_counter() - last - TICK), time.perf_counter()
    await calls
    return longest * 1000, (last - started) * 1000


async def measure(url: str) -> None:
    async with AsyncMemory.open(url, project="app", namespace=(tenant := uuid4().hex)) as awaited:
        with Memory.open(url, project="app", namespace=tenant) as blocking:

            async def off_the_loop(number: int) -> None:
                await awaited.for_user(f"a{number % 20}").record(f"Tea {number}.", type="user")

            async def on_the_loop(number: int) -> None:
                blocking.for_user(f"b{number % 20}").record(f"Tea {number}.", type="user")

            await off_the_loop(CALLS)  # Imports are paid for once.
            for name, call in (("AsyncMemory", off_the_loop), ("Memory", on_the_loop)):
                pause, total = await longest_pause(call)
                print(f"{url.partition(':')[0]:12}{name:12}pause {pause:6.0f} ms of {total:6.0f}")
        kept = [len(await awaited.for_user(f"a{number}").list()) for number in range(20)]
        print(f"{'':12}{sum(kept) - 1} of {CALLS} awaited writes kept")
        for name in await awaited.users():
            await awaited.for_user(name).erase()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("urls", nargs="*", help="more stores")
    with tempfile.TemporaryDirectory() as scratch:
        for url in (f"sqlite:{scratch}/memory.db", *parser.parse_args().urls):
            asyncio.run(measure(url))


if __name__ == "__main__":
    main()
