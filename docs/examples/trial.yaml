format: 2
id: trial
title: A new dressing against usual care, in eight clinics
foreknowledge: none
acquire: {external: {}}
stopping: {records: 240}
columns: {clinic: str, treated: bool, size: float, healed: bool, health_gain: float, comfort_gain: float}
unit: record
missing: {drop: 0.25}
endpoints:
  healing_seen: {method: regression, formula: healed ~ treated + size + (1 | clinic), family: binomial}
  health_seen: {method: regression, formula: health_gain ~ treated + size + (1 | clinic)}
  comfort_seen: {method: regression, formula: comfort_gain ~ treated + size + (1 | clinic)}
  healing: {method: imputed, from: healing_seen, impute: [healed], using: [treated, size, clinic], above: 0.05}
  health: {method: imputed, from: health_seen, impute: [health_gain], using: [treated, size, clinic], above: 0.05}
  comfort: {method: imputed, from: comfort_seen, impute: [comfort_gain], using: [treated, size, clinic], above: 0.05}
predictions:
  heals:
    claim: More wounds heal under the new dressing.
    criteria: {odds: exp(healing.treated.low) > 1}
  health:
    claim: Patients gain more in general health.
    criteria: {gain: health.treated.low > 0}
  comfort:
    claim: They gain more in comfort.
    criteria: {gain: comfort.treated.low > 0}
