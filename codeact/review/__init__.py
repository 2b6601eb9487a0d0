"""Decides whether an answer says what its cells found."""
