"""Memory as tools for an agent, and the MCP server that offers them."""
