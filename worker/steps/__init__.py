"""One call: find, act, settle, check, and build its result."""
