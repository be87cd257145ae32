"""How closely a venue's reviews crowd together in time."""

from bisect import bisect_right
from datetime import datetime, timedelta

MOST_STARTS = 2000


def sharpest_week(columns: dict[str, list[str]], seed: int) -> dict[str, float]:
    """The largest share of reviews in seven days, ends included, that start at a review.

    As in the source paper, a large venue has only evenly spaced reviews tried as the start.
    """
    times = sorted(map(datetime.fromisoformat, columns["created"]))
    starts = range(0, len(times), max(1, len(times) // MOST_STARTS))
    most = max(bisect_right(times, times[start] + timedelta(days=7)) - start for start in starts)
    return {"value": most / len(times)}
