"""`memp mcp`: memory as tools for any MCP client, over standard input and output."""

from memory_protocol._support.extras import require_extra

with require_extra("mcp"):
    from memory_protocol._agents.mcp.server import serve

__all__ = ["serve"]
