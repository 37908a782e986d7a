"""The tools that agents call at `/mcp`."""
