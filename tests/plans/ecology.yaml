format: 2
id: ecology
title: Fertiliser and the harm that soil life does to seedlings
foreknowledge: none
acquire: {external: {}}
stopping: {records: 180}
columns: {bench: [local, foreign, contest], feed: float, live: bool, rival: bool, mass: float}
derive: {dose: log(feed) - min(log(feed)), growth: log(mass)}
unit: record
missing: drop
endpoints:
  alone: {method: regression, formula: growth ~ dose * live, where: bench != "contest", by: bench, errors: classical}
  contest: {method: regression, formula: growth ~ dose * live * rival, where: bench == "contest", errors: classical}
predictions:
  local:
    claim: Fertiliser makes live soil worse for the local species.
    criteria:
      worse: alone(bench="local", term="dose:live").high < 0
  foreign:
    claim: It does not for the foreign species.
    criteria:
      not-worse: alone(bench="foreign", term="dose:live").high >= 0
    despite: {accepts-null: The plan reads a test that does not reject as no effect.}
  contest:
    claim: A rival adds to that harm.
    criteria:
      worse: contest(term="dose:live:rival").high < 0
