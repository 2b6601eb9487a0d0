"""A table as it was read, with what is known of its columns."""
