"""One peer's side of `speed.py`. It runs in the peers' environment: `peer_speed.py PEER FOLDER`.

It loads the folder's records, prints `ready`, then times each call that standard input names.
Every peer has its default settings, less telemetry and models.
"""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np

os.environ |= {"MEM0_TELEMETRY": "False", "ANONYMIZED_TELEMETRY": "False"}
RESULTS = 20  # About what fits 1,000 tokens.
BATCH = 2000


def chroma(folder, records, vector_of):
    import chromadb

    settings = chromadb.Settings(anonymized_telemetry=False)
    client = chromadb.PersistentClient(str(folder / "chroma"), settings)
    collection = client.create_collection("memories", embedding_function=None)

    def add(texts):
        collection.add(
            ids=[os.urandom(8).hex() for _ in texts],
            documents=texts,
            embeddings=[vector_of[text] for text in texts],
            metadatas=[{"project": "shop"}] * len(texts),
        )

    def query(text, where=None):
        return collection.query([vector_of[text]], n_results=RESULTS, where=where)["ids"][0]

    for start in range(0, len(records), BATCH):
        add(records[start : start + BATCH])
    return {
        "record": lambda text: add([text]),
        "recall": lambda text: query(text, {"project": "shop"}),
        "unfiltered": query,
    }


def mem0(folder, records, vector_of):
    os.environ["MEM0_DIR"] = str(folder / "mem0")
    from mem0 import Memory

    unused = {"provider": "openai", "config": {"api_key": "unused"}}
    store = {"path": str(folder / "qdrant"), "embedding_model_dims": 384, "on_disk": True}
    memory = Memory.from_config(
        {"llm": unused, "embedder": unused, "vector_store": {"provider": "qdrant", "config": store}}
    )
    memory.embedding_model.embed = lambda text, *_, **__: vector_of[text].tolist()
    memory.embedding_model.embed_batch = lambda texts, *_, **__: [
        vector_of[t].tolist() for t in texts
    ]

    def add(text):
        memory.add(text, user_id="shop", infer=False)

    def search(text):
        return memory.search(text, filters={"user_id": "shop"}, top_k=RESULTS)["results"]

    for text in records:
        add(text)
    return {"record": add, "recall": search}


def langgraph(folder, records, vector_of):
    import sqlite3

    from langgraph.store.base import PutOp
    from langgraph.store.sqlite import SqliteStore

    def embed(texts):
        return [vector_of[text].tolist() for text in texts]

    connection = sqlite3.connect(folder / "langgraph.db", isolation_level=None)
    store = SqliteStore(connection, index={"dims": 384, "embed": embed, "text_fields": ["text"]})
    store.setup()
    for start in range(0, len(records), BATCH):
        texts = records[start : start + BATCH]
        store.batch([PutOp(("shop",), os.urandom(8).hex(), {"text": text}) for text in texts])
    return {
        "record": lambda text: store.put(("shop",), os.urandom(8).hex(), {"text": text}),
        "recall": lambda text: store.search(("shop",), query=text, limit=RESULTS),
    }


def main():
    peer, folder = (
        {"chroma": chroma, "mem0": mem0, "langgraph": langgraph}[sys.argv[1]],
        Path(sys.argv[2]),
    )
    texts = json.loads((folder / "texts.json").read_text())
    vector_of = dict(zip(texts["all"], np.load(folder / "vectors.npy"), strict=True))
    calls = peer(folder, texts["records"], vector_of)
    print("ready", flush=True)
    for line in sys.stdin:
        call, text = json.loads(line)
        started = time.perf_counter()
        found = calls[call](text)
        elapsed = time.perf_counter() - started
        if call != "record" and not found:
            sys.exit(f"{sys.argv[1]} found nothing, so its time would mean nothing")
        print(elapsed, flush=True)


if __name__ == "__main__":
    main()
