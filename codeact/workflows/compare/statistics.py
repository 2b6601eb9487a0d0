"""95% intervals. The unit is the question: its repeats are not independent, and count as one."""

import math
from collections.abc import Sequence

Z = 1.959964


def interval(shares: Sequence[float]) -> tuple[float, float]:
    """Wilson's, for the mean of each question's share of right answers."""
    count, mean = len(shares), sum(shares) / len(shares)
    middle = (mean + Z**2 / (2 * count)) / (1 + Z**2 / count)
    half = Z * math.sqrt(mean * (1 - mean) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return max(0, middle - half), min(1, middle + half)


def paired_interval(differences: Sequence[float]) -> tuple[float, float]:
    """Agresti and Min's: half a question is added to each of the four outcomes of a pair."""
    count = len(differences) + 2
    mean = sum(differences) / count
    variance = (sum(difference**2 for difference in differences) + 1) / count - mean**2
    half = Z * math.sqrt(variance / count)
    return max(-1, mean - half), min(1, mean + half)


def sign_test(differences: Sequence[float]) -> float:
    """The exact, two-sided chance of so uneven a split between two that are equally good."""
    ahead, behind = sum(d > 0 for d in differences), sum(d < 0 for d in differences)
    tail = sum(math.comb(ahead + behind, n) for n in range(min(ahead, behind) + 1))
    return min(1.0, 2 * tail / (1 << (ahead + behind)))
