"""How clients reach the server: HTTP, the WebSocket, hooks, MCP and pages, all behind one authentication check."""
