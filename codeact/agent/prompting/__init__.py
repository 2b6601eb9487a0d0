"""Builds the messages that the model reads."""
