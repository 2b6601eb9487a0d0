"""Holds each sentence against what the outputs say, and not only against their numbers.

`layouts` and `grids` find each printed number with its labels, and `facts` says what those mean.
`sentence` finds the same labels in prose. `check` then applies the rules, one kind to a module.
A rule objects only when every reading of the sentence that it knows is contradicted.
"""
