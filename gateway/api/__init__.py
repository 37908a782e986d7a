"""HTTP, server-sent events and the WebSocket."""
