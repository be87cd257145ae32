format: 2
id: infancy
title: Infants in many laboratories listen longer to song than to speech
foreknowledge: none
acquire: {external: {}}
stopping: {units: {lab: 49}}
columns:
  lab: int
  booth: [screen, turn, tracker]
  native: bool
  infant: int
  months: float
  pair: int
  order: float
  clip: int
  sound: [speech, song]
  seconds: float
derive:
  whole_pair: count(seconds >= 2, by=[infant, pair]) == 2
  look: log(seconds)
  age: months - mean(months)
exclude:
  glance: seconds < 2
  no-pair: not any(whole_pair, by=infant)
  small-lab: distinct(infant, by=lab) < 10
missing: drop
endpoints:
  ages: {method: mean, of: age, unit: infant, by: lab}
  labs:
    method: difference
    of: seconds
    between: {sound: [song, speech]}
    where: whole_pair
    test: paired-t
    unit: infant
    by: [lab, booth, native]
    d_interval: true
  pooled: &pooled {method: meta-analysis, from: labs, of: d, se: d.se, errors: classical}
  by_age: {<<: *pooled, moderators: {age: ages}}
  by_booth: {<<: *pooled, moderators: {turn: booth == "turn", tracker: booth == "tracker"}}
  by_language: {<<: *pooled, moderators: {home: native}}
  fit:
    method: regression
    formula: >-
      look ~ sound * booth + sound * order + age * order + sound * age * native
      + (sound + order | infant) + (sound + age | lab) + (age | clip)
    fallback:
      - >-
        look ~ sound * booth + sound * order + age * order + sound * age * native
        + (sound | infant) + (sound | lab) + (1 | clip)
      - look ~ sound * booth + sound * order + age * order + sound * age * native + (1 | infant) + (1 | lab)
    errors: classical
predictions:
  preference:
    claim: Infants prefer song.
    criteria: {labs: pooled.low > 0, trials: 'fit(term="sound[song]").low > 0'}
  age:
    claim: The preference changes with age.
    criteria: {labs: by_age.age.p < 0.05, trials: 'fit(term="sound[song]:age").p < 0.05'}
  booth:
    claim: It is larger where infants turn their heads.
    criteria: {labs: by_booth.turn.low > 0, trials: 'fit(term="sound[song]:booth[turn]").low > 0'}
  language:
    claim: It is larger in the language of the home.
    criteria: {labs: by_language.home.low > 0, trials: 'fit(term="sound[song]:native").low > 0'}
