"""A venue's submissions, official reviews and edits. Every time is the server's own, which no user can set."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from probes.reviews.service import ExtractionError

PAGE = 200
# A form is often saved again at once, so only a later edit is a revision.
REVISION_AFTER_MS = 120_000
_REVIEW_INVITATIONS = ("/-/Official_Review", "/-/Review")
_STATUSES = {
    "": "accepted",
    "Rejected_Submission": "rejected",
    "Rejected": "rejected",
    "Withdrawn_Submission": "withdrawn",
    "Desk_Rejected_Submission": "desk-rejected",
    "Desk_Rejected": "desk-rejected",
    "Retracted_Acceptance": "retracted",
    "Submission": "open",
    "Submitted": "open",
    "Under_Review": "open",
    "Decision_Pending": "open",
}

Row = dict[str, Any]


class Extraction:
    """Each answer is appended to a log once it is stripped of text and names, so that a kill loses one request."""

    def __init__(self, venue: str, log: Path) -> None:
        self.venue, self._log = venue, log
        self.submissions: dict[str, Row] = {}
        self.edits: dict[str, Row] = {}  # by review
        self.counted_by_service: int | None = None
        self._listed = False
        whole = log.read_bytes().rpartition(b"\n")[0] if log.exists() else b""
        if log.exists():
            os.truncate(log, len(whole) + bool(whole))
        for line in whole.splitlines():
            self._take(json.loads(line))

    def _take(self, step: Row) -> None:
        if step["venue"] != self.venue:
            raise ExtractionError(f"This folder holds an extraction of {step['venue']}.")
        self.submissions |= {each["id"]: each for each in step.get("submissions", ())}
        self.edits |= step.get("edits", {})
        self.counted_by_service = step.get("count", self.counted_by_service)
        self._listed |= step.get("listed", False)

    def _keep(self, **step: Any) -> None:
        step["venue"] = self.venue
        with self._log.open("a", encoding="utf-8", newline="") as log:
            log.write(json.dumps(step) + "\n")
        self._take(step)

    @property
    def reviews(self) -> Iterator[tuple[Row, Row]]:
        return ((each, review) for each in self.submissions.values() for review in each["reviews"])

    def fetch(self, client: Any) -> None:
        while not self._listed:
            self._next_page(client)
        for _, review in self.reviews:
            if review["id"] not in self.edits:
                self._keep(edits={review["id"]: _edits(review, client.get_note_edits(note_id=review["id"]))})

    def _next_page(self, client: Any) -> None:
        """Pages follow the last id, since an offset would slip if a submission came or went meanwhile."""
        after = next(reversed(self.submissions), None)
        asked = {"invitation": f"{self.venue}/-/Submission", "details": "replies", "sort": "id", "limit": PAGE}
        if after is None:
            notes, count = client.get_notes(**asked, with_count=True)
            self._keep(count=count)
        else:
            notes = client.get_notes(**asked, after=after)
        fresh = [_submission(self.venue, note) for note in notes if note.id not in self.submissions]
        self._keep(submissions=fresh, listed=not fresh)


def _submission(venue: str, note: Any) -> Row:
    def field(name: str) -> str | None:
        value: str | None = (note.content or {}).get(name, {}).get("value")
        return value

    state = field("venueid")
    replies = (note.details or {}).get("replies", ())
    return {
        "id": note.id,
        "number": note.number,
        "status": _STATUSES.get(state.removeprefix(venue).strip("/"), "other") if state else "other",
        "area": field("primary_area"),
        "reviews": [_review(reply) for reply in replies if _is_official_review(reply)],
    }


def _is_official_review(reply: Row) -> bool:
    return not reply.get("ddate") and any(name.endswith(_REVIEW_INVITATIONS) for name in reply["invitations"])


def _review(reply: Row) -> Row:
    return {
        "id": reply["id"],
        "created": reply["tcdate"],
        "modified": reply["tmdate"],
        "signed": _mark(reply["signatures"]),
    }


def _mark(signatures: list[str]) -> str:
    """A signature may be a name. This tells a review's few signers apart, and is too short to identify anyone."""
    return hashlib.sha256(" ".join(sorted(signatures)).encode()).hexdigest()[:4]


def _edits(review: Row, edits: list[Any]) -> Row:
    own = [edit.tcdate for edit in edits if _mark(edit.signatures) == review["signed"]]
    revisions = [time for time in own if time > review["created"] + REVISION_AFTER_MS]
    return {
        "first_revision": min(revisions, default=None),
        "revisions": len(revisions),
        "others": len(edits) - len(own),
    }
