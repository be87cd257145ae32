"""Facts about a method that other features act on. Each default is the cautious one, so most methods state none."""

from typing import NamedTuple


class Traits(NamedTuple):
    # Its results are those of earlier endpoints, which have already allowed for units and looks.
    relays: bool = False
    # A row's results depend on the other rows.
    spans_groups: bool = False
    # It calls the study's own code, which `verify` does not run, and whose results have no known type.
    runs_study_code: bool = False
    # It keeps the best of several rows.
    picks_winner: bool = False
    # It is the mean of `of` over units, so a confidence sequence can take its place.
    averages: bool = False
    # Its estimate is a weighted sum of the outcomes, so skew in a bootstrap's draws is that of the data.
    is_linear: bool = False
    # It is a mean whose interval leans with skew, and over clusters also with that of their rows.
    leans_as_rows: bool = False
    # Larger inputs never lower its results, spreads aside.
    rises_with_input: bool = False
    # Its test statistic grows as a sum over units does, which group-sequential boundaries rely on.
    tests_a_sum: bool = False
    # Its estimate is a distance, which noise can only inflate.
    is_distance: bool = False
    # Its estimate is a quantile, which can be the same in every bootstrap draw of data that do vary.
    is_quantile: bool = False
    # Its own interval is sound on constant data, and stands where no bootstrap draw differs.
    bounds_constant_data: bool = False
    # Its own interval allows for a rare class, which redrawing cannot, so a bootstrap may only widen it.
    limited_by_rare_class: bool = False
    # Where paired trials are pooled, its p is the larger of those over trials and over pairs.
    tests_trials_and_pairs: bool = False
    # `value` is only one of several equal results, so a plot of it says little about the others.
    many_measures: bool = False
    # It leaves out a unit that lacks a cell of the splits which vary within units, so an absent row is a loss.
    needs_every_cell: bool = False
    # Its own keys name the groups whose rows depend on each other, so imported data need no `unit`.
    has_random_effects: bool = False
    # Columns for which its errors already allow, so that clustering on them would only fit it again.
    allows_for: frozenset[str] = frozenset()
    # The caveat for data so constant that they leave no interval.
    no_spread: str = "no-spread"
