"""Finds the rows behind a figure, by running its cells again in a process that is thrown away.

`rerun.py` is the way in. `statements.py` and `expressions.py` run the code, and keep a trail beside
each value (`traced.py`, `nodes.py`). `rules/` says what each known call does to the trails. A call
that has no rule, or whose rule raises any exception, loses the trail: that is always safe.
"""
