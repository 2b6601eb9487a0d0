"""The systems that hold a table which is no DataFrame."""
