format: 2
id: politics
title: News of a change in one's town, and support for restrictions
foreknowledge: none
acquire: {external: {}}
stopping: {records: 240}
columns:
  {article: [neutral, change, reassured], understood: bool, age: float, gender: [woman, man], leaning: float, support: float}
exclude: {careless: not understood}
unit: record
missing: drop
endpoints:
  fit:
    method: regression
    formula: support ~ article + age + gender + leaning
    errors: classical
predictions:
  shift:
    claim: The articles differ, and news of change raises support.
    criteria:
      omnibus: fit.article.p < 0.05
      raised: fit(term="article[change]").low > 0
  reassurance:
    claim: With reassurance it does not.
    criteria:
      not-raised: fit(term="article[reassured]").low <= 0
    despite: {accepts-null: The plan reads a test that does not reject as no effect.}
