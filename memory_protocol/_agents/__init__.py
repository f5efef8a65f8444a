"""What the hook and the MCP server share: their host, and how records are shown to a model."""
