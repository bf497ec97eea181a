"""Tasks in other people's apps, the agents that do them, and their judge. docs/apps.md has the method."""
