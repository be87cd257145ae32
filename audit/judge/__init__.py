"""From records to endpoints, criteria and verdicts."""
