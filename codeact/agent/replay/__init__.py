"""Runs a saved run's cells again, with no model: to replay it, to verify it, or to resume it."""
