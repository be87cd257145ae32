format: 2
id: farming
title: Who should give advice on film, who should hear it, and whether a helpline adds to it
foreknowledge: none
acquire: {external: {}}
stopping: {records: 1200}
columns:
  parish: int
  filmed: bool
  speaker: [nobody, man, woman, couple]
  hearer: [man, woman, couple]
  lot: float
  visitor: [man, woman]
  offered: bool
  called: bool
  quiz: float
  harvest: float
derive:
  single: filmed and speaker != "couple" and hearer != "couple"
  alike: (speaker == "man") == (hearer == "man")
  both_hear: hearer == "couple"
  both_speak: speaker == "couple"
  crop: trim(log(harvest), 0.025)
  gain: index(quiz, crop, weights="inverse-covariance")
  cell: count(lot, by=[speaker, hearer])
exclude:
  surplus: rank(lot, by=[speaker, hearer]) > min(cell, by=filmed)
unit: record
missing: drop
endpoints:
  film: {method: regression, formula: gain ~ filmed + offered + visitor | parish}
  match: {method: regression, formula: gain ~ alike + offered + visitor | parish, where: single}
  hear: {method: regression, formula: gain ~ both_hear + both_speak + offered + visitor | parish, where: filmed}
  speak: {method: regression, formula: gain ~ both_speak + hearer + offered + visitor | parish, where: filmed}
  line: {method: regression, formula: gain ~ both_speak + hearer + visitor | parish | called ~ offered, where: filmed}
  film_quiz: {method: regression, formula: quiz ~ filmed + offered + visitor | parish}
  film_crop: {method: regression, formula: crop ~ filmed + offered + visitor | parish, missing: {drop: 0.2}}
  parts:
    method: family
    tests: {quiz: film_quiz.filmed.p, crop: film_crop.filmed.p}
    adjust: westfall-young
    shuffle: filmed
    within: parish
    resamples: 99
predictions:
  film:
    claim: A film helps, on the index and on each of its parts.
    criteria: {index: film.filmed.low > 0, parts: all(parts < 0.05)}
  match: {claim: It helps more from a speaker of the hearer's sex., criteria: {index: match.alike.low > 0}}
  hear: {claim: It helps more if both spouses hear it., criteria: {index: hear.both_hear.low > 0}}
  speak: {claim: It helps more if a couple speaks., criteria: {index: speak.both_speak.low > 0}}
  line: {claim: Calling the helpline helps., criteria: {index: line.called.low > 0}}
