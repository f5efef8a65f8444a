"""Servers to launch, restart and kill: `python -m specimens.on_disk CLASS FOLDER PORT`."""

import signal
import sys
import threading
from pathlib import Path

from memory_protocol._wire import memory_pb2 as pb
from specimens.plain import Plain, serving


class OnDisk(Plain):
    """Correct: a file for each record, written before the answer."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.records = {p.name: self.load(p.read_bytes()) for p in folder.iterdir()}

    def load(self, data):
        return pb.MemoryRecord.FromString(data)

    def save(self, record):
        super().save(record)
        (self.folder / record.id).write_bytes(record.SerializeToString())

    def remove(self, id):
        super().remove(id)
        (self.folder / id).unlink(missing_ok=True)

    def stop(self):
        pass


class Volatile(OnDisk):
    save = Plain.save


class RedatesOnLoad(OnDisk):
    def load(self, data):
        record = super().load(data)
        self.stamp(record.created_at)
        return record


class LeavesDeletedFiles(OnDisk):
    remove = Plain.remove


class SavesOnlyOnExit(Volatile):
    def stop(self):
        for record in list(self.records.values()):
            OnDisk.save(self, record)


BROKEN = [("DUR-01", RedatesOnLoad), ("DUR-01", LeavesDeletedFiles), ("DUR-02", SavesOnlyOnExit)]

if __name__ == "__main__":
    name, folder, port = sys.argv[1:]
    provider, stopping = globals()[name](Path(folder)), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    with serving(provider, port):
        while not stopping.wait(0.05):
            pass
    provider.stop()
