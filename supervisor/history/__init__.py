"""What each session did, kept for people to read and for flows to be made from."""
