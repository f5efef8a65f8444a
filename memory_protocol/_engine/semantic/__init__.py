"""Embeddings: the protocol for an embedder, and the local model."""
