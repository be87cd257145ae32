"""The functions that expressions can call."""

from typing import NamedTuple


class Function(NamedTuple):
    """`formula` defines a function in the expression language itself, over the arguments named in `usage`."""

    usage: str
    meaning: str
    least: int = 1
    most: int = 1
    takes: str = "number"
    gives: str = "number"
    reduces: bool = False  # one series or list comes to one value; several arguments combine element by element
    ordered: bool = False
    formula: str | None = None
    defaults: tuple[float, ...] = ()
    options: tuple[str, ...] = ()  # the arguments that are given by name
    prepares: bool = False  # it works on columns only

    @property
    def parameters(self) -> list[str]:
        return self.usage.partition("(")[2].rstrip(")").split(", ")


def _closed_form(usage: str, meaning: str, formula: str, *defaults: float) -> Function:
    count = usage.count(",") + 1
    return Function(usage, meaning, count - len(defaults), count, formula=formula, defaults=defaults)


def _reducer(usage: str, meaning: str, takes: str = "number", gives: str = "number", ordered: bool = False) -> Function:
    return Function(usage, meaning, 1, 1000, takes, gives, True, ordered, options=() if ordered else ("by",))


def _across_rows(usage: str, meaning: str, least: int = 1, most: int = 1, takes: str = "number") -> Function:
    return Function(usage, meaning, least, most, takes, options=("by",), prepares=True)


FUNCTIONS = {
    function.usage.partition("(")[0]: function
    for function in (
        Function("abs(x)", "The absolute value."),
        Function("log(x, base)", "The logarithm; natural without `base`.", most=2),
        Function("exp(x)", "e to the power x."),
        Function("sqrt(x)", "The square root."),
        Function("round(x, digits)", "Rounds half to even; to a whole number without `digits`.", most=2),
        Function("within(x, target, tolerance)", "Whether `abs(x - target) <= tolerance`.", 3, 3, gives="truth"),
        Function("missing(x)", "Whether x is missing.", takes="anything", gives="truth"),
        _reducer("min(x)", "The least."),
        _reducer("max(x)", "The greatest."),
        _reducer("sum(x)", "The sum."),
        _reducer("mean(x)", "The mean."),
        _reducer("spread(x)", "The greatest minus the least, of two values or more."),
        _reducer("all(x)", "Whether every one is true.", "truth", "truth"),
        _reducer("any(x)", "Whether at least one is true.", "truth", "truth"),
        _reducer("increasing(x)", "Whether two values or more rise strictly.", gives="truth", ordered=True),
        _reducer("decreasing(x)", "Whether two values or more fall strictly.", gives="truth", ordered=True),
        _across_rows("median(x)", "The median."),
        _across_rows("quantile(x, share)", "A quantile, interpolated linearly as R does by default.", 2, 2),
        _across_rows("sd(x)", "The standard deviation, with n - 1."),
        _across_rows("mad(x)", "The median distance from the median, times 1.4826."),
        _across_rows(
            "count(x)", "How many values are true, or if they are no truth values, present.", 0, 1, "anything"
        ),
        _across_rows("distinct(x)", "How many different values there are.", takes="anything"),
        _across_rows("zscore(x)", "The distance from the mean, in standard deviations. Missing if nothing varies."),
        _across_rows("rank(x)", "The rank, from 1 for the least. Ties share their mean rank."),
        _across_rows("lag(x, rows)", "The value so many rows earlier; one, if not given.", 1, 2, "anything"),
        _across_rows(
            "trim(x, low, high)", "x, or missing beyond two quantiles. It takes them as `winsorize` does.", 2, 3
        ),
        _across_rows(
            "winsorize(x, low, high)", "x, pulled in to two quantiles. Without `high` the tails are alike.", 2, 3
        ),
        Function(
            "mean_of(a, b, least=1)",
            "The mean of those that are present, if there are at least so many.",
            most=1000,
            options=("least",),
            prepares=True,
        ),
        Function(
            'index(a, b, control=c, weights="equal", least=1)',
            "A summary index: the mean of those that are present, each standardised on the rows where `control` is "
            'true, or on all. `weights="inverse-covariance"` gives Anderson\'s.',
            2,
            1000,
            options=("control", "weights", "least"),
            prepares=True,
        ),
        Function("coalesce(a, b)", "The first that is present.", most=1000, takes="anything", prepares=True),
        Function(
            "cut(x, breaks, labels, right=true)",
            "The interval (a, b] in which x lies: its label, or else its number. With one more label than breaks, "
            "the outer intervals are open.",
            2,
            3,
            options=("labels", "right"),
            prepares=True,
        ),
        _closed_form(
            "reencounter(N, memory)",
            "The chance that a random partner is one of the `memory` agents remembered; one, if not given.",
            "min(memory / (N - 1), 1)",
            1,
        ),
        _closed_form(
            "coverage(rate, lifetime, N)",
            "The chance of holding a message about a random partner, when each agent gets `rate` messages a round.",
            "min(rate * lifetime / (N - 1), 1)",
        ),
        _closed_form(
            "effective_lifetime(lifetime, rate, slots)",
            "How long a message lasts when it can also be overwritten in a memory of `slots`.",
            "lifetime * slots / (slots + rate * lifetime)",
        ),
        _closed_form(
            "reproduction_number(reach, response, lifetime, N)",
            "How many further messages one message sets off.",
            "reach * response * lifetime / (N - 1)",
        ),
    )
}
