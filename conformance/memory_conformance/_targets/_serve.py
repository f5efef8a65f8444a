"""Serves `MEMP_STORE` on `PORT`, as a process that the suite can restart and kill."""

import os

from memory_protocol import open_provider
from memory_protocol.grpc import serve

if __name__ == "__main__":
    with open_provider(os.environ["MEMP_STORE"]) as provider:
        serve(provider, f"127.0.0.1:{os.environ['PORT']}", tokens=False)
