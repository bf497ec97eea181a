"""The serve loop: the supervisor's messages, and the worker's own life."""
