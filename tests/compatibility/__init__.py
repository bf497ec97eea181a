"""What an earlier commit stored and offered, and the script that recorded it."""
