format: 2
id: judgment
title: Whether a precaution looks excessive, before and after its outcome
foreknowledge: none
acquire: {external: {}}
design:
  factors: {danger: [high, low], ending: [harm, none], linked: [direct, chance]}
stopping: {units: {reader: {size: 40, per: cell, after_exclusions: true}}}
columns: {reader: int, story: [flood, fire], understood: bool, before: float, after: float}
derive: {change: after - before}
exclude:
  careless: not all(understood, by=reader)
unit: reader
missing: drop
endpoints:
  first_check: {method: anova, formula: before ~ danger * story, within: story}
  second_check: {method: anova, formula: after ~ danger * ending * linked * story, within: story}
  first: &first {method: difference, of: before, between: {danger: [low, high]}, test: student}
  second: &second {method: anova, formula: after ~ danger * ending * linked}
  moved: &moved {method: anova, formula: change ~ danger * ending * linked}
  first_each: {<<: *first, by: story}
  second_each: {<<: *second, by: story}
  moved_each: {<<: *moved, by: story}
  stories:
    method: summary
    from: second_check
    of: p
    where: >-
      term in ["story", "danger:story", "ending:story", "linked:story", "danger:ending:story", "danger:linked:story",
      "ending:linked:story", "danger:ending:linked:story"]
predictions:
  danger:
    claim: A precaution against a small danger looks more excessive. Stories that differ are judged apart.
    criteria:
      higher: >-
        all(first_each.low > 0) if min(stories.min, min(first_check(term=["story", "danger:story"]).p)) < 0.05
        else first.low > 0
  ending:
    claim: The later rating depends on how things ended.
    criteria:
      differs: >-
        all(second_each(term="ending").p < 0.05)
        if min(stories.min, min(first_check(term=["story", "danger:story"]).p)) < 0.05
        else second(term="ending").p < 0.05
  change:
    claim: So does the change between the ratings.
    criteria:
      differs: >-
        all(moved_each(term="ending").p < 0.05)
        if min(stories.min, min(first_check(term=["story", "danger:story"]).p)) < 0.05
        else moved(term="ending").p < 0.05
