"""What supervisor and worker agree on: tools, wire messages, error codes, settings and paths."""

VERSION = "0.2.0"
