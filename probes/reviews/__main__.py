import json
from importlib.util import find_spec
from pathlib import Path

import click


@click.command()
@click.argument("venue")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--submissions", type=int, help="The venue's official total, to reconcile with.")
@click.option("--reviews", type=int, help="The same for reviews.")
@click.option("--url", default="https://api2.openreview.net", show_default=True)
def extract(venue: str, folder: Path, submissions: int | None, reviews: int | None, url: str) -> None:
    """Write FOLDER/reviews.csv for a VENUE such as ICLR.cc/2025/Conference. Repeat the command to resume.

    The status is 1 if a count differs from the one that it is reconciled with.
    """
    if not find_spec("openreview"):
        raise click.UsageError("This needs the `reviews` extra.")
    from openreview import OpenReviewException
    from requests import RequestException

    from probes.reviews.extraction import Extraction
    from probes.reviews.service import ExtractionError, connect
    from probes.reviews.tables import reconciled, write_reviews

    folder.mkdir(parents=True, exist_ok=True)
    try:
        extraction = Extraction(venue, folder / "progress.jsonl")
        extraction.fetch(connect(url, folder / "provenance.jsonl"))
    except (ExtractionError, OpenReviewException, RequestException) as error:
        raise click.UsageError(f"{error} What was fetched is kept; repeat the command to go on.") from None
    write_reviews(extraction, folder / "reviews.csv")
    counts = reconciled(extraction, submissions, reviews)
    (folder / "counts.json").write_text(json.dumps(counts, indent=2) + "\n", encoding="utf-8")
    click.echo(f"{counts['submissions']:,} submissions and {counts['reviews']:,} reviews.")
    for what, gap in counts["gaps"].items():
        click.echo(f"{gap:+,} against {what}." if gap else f"That matches {what}.")
    raise SystemExit(int(any(counts["gaps"].values())))


if __name__ == "__main__":
    extract()
