"""Flows: what a session did, as a file that runs again with no model."""
