"""One module an app. Its `APP` starts it, reads its state, and lists the steps of its task."""
