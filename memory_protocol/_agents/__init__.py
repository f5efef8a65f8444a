"""Memory for coding agents: the hook, the MCP server, their installation, and transcripts."""
