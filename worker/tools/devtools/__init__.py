"""The handlers of chrome-devtools-mcp's tools."""
