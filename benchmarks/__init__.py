"""Side-by-side measurements. `python -m benchmarks [AREA...]` prints them as a Markdown table."""
