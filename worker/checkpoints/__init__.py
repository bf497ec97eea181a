"""Following the state that survives a crash, and putting it back."""
