"""What a caller may do and reach: its grants, files and addresses, and its turn at a tab."""
