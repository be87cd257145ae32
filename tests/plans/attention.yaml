format: 2
id: attention
title: A scene strengthens the pull of a cue
foreknowledge: none
acquire: {external: {}}
stopping: {units: {subject: 24}}
columns:
  {tester: int, sitting: int, subject: int, picture: int, cue: [away, toward], scene: [hidden, shown], rt: float, correct: bool}
exclude:
  careless: mean(not correct, by=subject) > 0.3
  untimely: rt < 150 or rt > 800
missing: drop
endpoints:
  fit:
    method: regression
    formula: rt ~ cue * scene + (cue * scene | picture) + (cue * scene | tester/sitting/subject)
    fallback:
      - rt ~ cue * scene + (cue * scene || picture) + (cue * scene || tester/sitting/subject)
      - rt ~ cue * scene + (1 | picture) + (1 | tester/sitting/subject)
      - rt ~ cue * scene + (1 | picture) + (1 | subject)
    coding: centered
    errors: classical
predictions:
  stronger:
    claim: A cue towards the target saves more time when the scene is shown.
    criteria:
      interaction: fit(term="cue[toward]:scene[shown]").high < 0
