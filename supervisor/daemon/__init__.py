"""The supervisor's process: its election, and the server that puts the parts together."""
