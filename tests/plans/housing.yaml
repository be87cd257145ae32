format: 2
id: housing
title: Whether a public map of nuisances moved house prices
foreknowledge: none
acquire: {external: {}}
stopping: {records: 1500}
columns: {area: int, year: int, new: bool, price: float, markers: float, real: int, shown: int}
derive:
  value: log(price)
  after: year == 5
  usable: not new and quantile(price, 0.02) <= price <= quantile(price, 0.98)
  earlier: count(usable and year == 4, by=[real, shown])
  later: count(usable and after, by=[real, shown])
  band: 10 * cut(real, [0, 1], [1, 2, 3]) + cut(shown, [0, 1], [1, 2, 3])
exclude: {unusable: not usable}
unit: record
missing: drop
endpoints:
  ranks: {method: spearman, of: value, against: markers, where: year >= 4, by: after}
  rank_change: {method: ols, from: ranks, of: value, terms: {launch: after}, bootstrap: 200}
  fit: {method: regression, formula: value ~ after * markers | area, where: year >= 4}
  slopes: {method: ols, of: value, terms: {slope: markers}, by: year}
  off_trend: {method: ols, from: slopes, of: slope, terms: {trend: year, launch: year == 5}, bootstrap: 200}
  bands: {method: difference, of: value, between: {year: [5, 4]}, by: band}
  any_band: {method: family, from: bands}
  matched:
    method: regression
    formula: value ~ after * (shown + real) | area
    where: year >= 4 and earlier > 0 and later > 0
    weights: 1 if after else later / earlier
predictions:
  map:
    claim: With the map, prices came to fall with the number of markers nearby.
    criteria:
      ranks: rank_change.launch.high < 0
      slope: fit(term="after:markers").high < 0
      trend: off_trend.launch.high < 0
  shown:
    claim: They fell with the nuisances shown, among sales matched exactly on those shown and those real.
    criteria:
      banded: any(any_band < 0.05)
      matched: matched(term="after:shown").high < 0
