"""Reads a file that is too large for memory, a part at a time, by the rules for any other."""
