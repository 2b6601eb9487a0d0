"""Writes the cells of a run as a script or a notebook."""
