"""The records, settings and errors that every other package shares."""
