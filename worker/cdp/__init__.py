"""A script's DevTools connection to one session, made to look like a browser of its own."""
