"""A method from outside `audit`."""

from audit.extend import COUNT, ESTIMATE, HIGH, LOW, NOT_NEGATIVE, Data, Measured, special


class Poisson(Measured):
    """Events per unit, with the exact Poisson interval."""

    treats_units = "independent"
    gives = {"value": ESTIMATE.within(NOT_NEGATIVE), "low": LOW, "high": HIGH, "n": COUNT}

    def fit(self, data: Data) -> dict[str, float]:
        counts = data["of"]
        if (counts < 0).any() or (counts % 1).any():
            data.undetermined(f"`{self.of}` is not a count")
        events, n = counts.sum(), len(counts)
        below, above = data.tails
        return {
            "value": events / n,
            "low": special.gammaincinv(events, below) / n if events else 0.0,
            "high": special.gammainccinv(events + 1, above) / n,
            "n": n,
        }
