"""The Python interface, and the progress display that the shell shares with it."""
