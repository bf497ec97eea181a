"""What one session has in this browser: tabs, refs, files, routes and what it has yet to be told."""
