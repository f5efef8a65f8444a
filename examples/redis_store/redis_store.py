"""A `Store` over Redis: one hash for each kind and namespace, from key to entry."""

import os

import redis

from memory_protocol.errors import SourceUnavailable
from memory_protocol.store import Entry, Store

# Redis runs a script atomically. An entry's JSON is a list, and its version comes fourth.
AT_VERSION = """
local version, command, key = unpack(ARGV)
local held = redis.call('HGET', KEYS[1], key)
if not held or cjson.decode(held)[4] ~= version then return 0 end
redis.call(command, KEYS[1], unpack(ARGV, 3))
return 1"""


class RedisStore(Store):
    def __init__(self, url=None):
        self.redis = redis.Redis.from_url(url or os.environ["REDIS_URL"])

    def insert(self, entry):
        name = f"memp1:{entry.kind}:{entry.namespace}"
        return bool(self._run("HSETNX", name, entry.key, entry.dumps()))

    def replace(self, entry, expected_version):
        return self._at_version(entry, expected_version, "HSET", entry.key, entry.dumps())

    def remove(self, entry):
        return self._at_version(entry, entry.version, "HDEL", entry.key)

    def get(self, namespace, kind, key):
        held = self._run("HGET", f"memp1:{kind}:{namespace}", key)
        return Entry.loads(held) if held else None

    def scan(self, selection):
        held = self._run("HVALS", f"memp1:{selection.kind}:{selection.namespace}")
        return selection.apply(map(Entry.loads, held))

    def _at_version(self, entry, version, *command):
        name = f"memp1:{entry.kind}:{entry.namespace}"
        return bool(self._run("EVAL", AT_VERSION, 1, name, version, *command))

    def _run(self, *command):
        try:
            return self.redis.execute_command(*command)
        except redis.RedisError as error:
            raise SourceUnavailable(f"Redis: {error}") from error
