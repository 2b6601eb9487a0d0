"""Makes one table of like files or sheets, after each has been read by itself.

`kinds` decides which tables are alike, `matching` fits each one's columns to the others', `repeats`
finds the records that came twice, `gaps` the months that are missing, and `stack` puts it together.
A replay fits newer files to a saved run's tables with the same parts.
"""
