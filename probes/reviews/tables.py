"""A finished extraction as a table of reviews, and its counts beside the official ones."""

import csv
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from probes.reviews.extraction import Extraction

COLUMNS = (
    *("venue", "paper", "status", "area", "area_submissions", "review"),
    *("created", "modified", "first_revision", "revisions", "other_edits"),
)


def _time(milliseconds: int | None) -> str | None:
    if milliseconds is None:
        return None
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="milliseconds")


def write_reviews(extraction: Extraction, file: Path) -> None:
    sizes = Counter(each["area"] for each in extraction.submissions.values())
    with file.open("w", encoding="utf-8", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(COLUMNS)
        for paper, review in extraction.reviews:
            edits = extraction.edits[review["id"]]
            about = extraction.venue, paper["number"], paper["status"], paper["area"], sizes[paper["area"]]
            times = map(_time, (review["created"], review["modified"], edits["first_revision"]))
            table.writerow([*about, review["id"], *times, edits["revisions"], edits["others"]])


def reconciled(extraction: Extraction, submissions: int | None, reviews: int | None) -> dict[str, Any]:
    """`submissions` and `reviews` are the venue's official totals, where they are known."""
    found = {"submissions": len(extraction.submissions), "reviews": sum(1 for _ in extraction.reviews)}
    expected = {
        "the service's count of submissions": (found["submissions"], extraction.counted_by_service),
        "the official total of submissions": (found["submissions"], submissions),
        "the official total of reviews": (found["reviews"], reviews),
    }
    return {
        **found,
        "statuses": dict(Counter(each["status"] for each in extraction.submissions.values())),
        "gaps": {what: ours - theirs for what, (ours, theirs) in expected.items() if theirs is not None},
    }
