"""Everyday questions, and the tables that they are about."""
