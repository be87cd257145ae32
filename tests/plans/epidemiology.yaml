format: 2
id: epidemiology
title: Reproducing published links between deprivation and infection
foreknowledge: none
acquire: {external: {}}
stopping: {records: 300}
design:
  constants: {published_r: 0.5, published_slope: 0.3}
columns: {region: int, relative_risk: float, poor: float, old: float, incidence: float}
derive:
  block: 10 * region + cut(relative_risk, [1, 2, 3], [0, 1, 2, 3], right=false)
  poor_z: zscore(poor)
  old_z: zscore(old)
missing: drop
endpoints:
  link: {method: correlation, of: incidence, against: poor, unit: record, errors: classical}
  fit:
    method: regression
    formula: incidence ~ poor_z + old_z
    family: gamma
    gee: exchangeable
    unit: block
predictions:
  correlation:
    claim: The correlation has the published sign and level of significance.
    criteria:
      same: link * published_r > 0 and link.p < 0.01
  slope:
    claim: So has the slope, where districts of one region and class of risk are correlated.
    criteria:
      same: fit.poor_z * published_slope > 0 and fit.poor_z.p < 0.01
