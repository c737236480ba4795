"""A memory as read-only tools for an assistant, over the Model Context Protocol. It needs the `mcp` extra."""
