"""Guesses a reply's next tokens for speculative decoding, from the text that replies copy."""

from collections.abc import Sequence

import numpy as np

# How many tokens to guess, by the length of the match. On a CPU a guess costs a third of a step,
# right or wrong, and llama.cpp is quickest at batches of 2, 4 and 8: the draft and one more.
# A draft is never empty: a batch of 1 is rounded differently, which would decide near ties.
LENGTHS = (1, 1, 1, 3, 3, 3, 3, 3, 3, 3, 3, 3, 7)


def draft(tokens: Sequence[int]) -> list[int]:
    """Return what followed the latest of the longest earlier matches of the end of `tokens`."""
    known = np.asarray(tokens)
    ends, matched = np.arange(len(known)), 0
    for back in range(1, len(LENGTHS)):
        longer = ends[ends >= back]
        if not len(longer := longer[known[longer - back] == known[-back]]):
            break
        ends, matched = longer, back
    return list(tokens[ends[-1] :][: LENGTHS[matched]])
