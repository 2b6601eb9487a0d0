"""An MCP server, which gives an assistant's own model the loader, the sandbox and the checks."""
