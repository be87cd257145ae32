format: 2
id: calibration
title: A classifier's accuracy and calibration on translated items
foreknowledge: none
acquire: {external: {}}
stopping: {units: {item: 1200}}
columns: {task: [logic, intent], item: int, language: [source, translated], round: [1, 2], sure: float, right: bool}
unit: item
missing: drop
endpoints:
  gap:
    method: difference
    of: right
    between: {language: [translated, source]}
    where: round == 1
    by: task
    bootstrap: 1000
  jitter: {method: difference, of: right, between: {round: [1, 2]}, by: [task, language]}
  error: {method: ece, of: sure, against: right, where: round == 1, by: [task, language]}
  drift: {method: ece, of: sure, against: right, between: {language: [translated, source]}, where: round == 1, by: task}
predictions:
  logic-accuracy:
    claim: Translation costs at least three points on the logic task.
    inconclusive_if: {unstable: max(abs(jitter(task="logic"))) >= abs(gap(task="logic"))}
    criteria: {worse: gap(task="logic").high < 0 and gap(task="logic") <= -0.03}
  intent-accuracy:
    claim: So it does on the intent task.
    inconclusive_if: {unstable: max(abs(jitter(task="intent"))) >= abs(gap(task="intent"))}
    criteria: {worse: gap(task="intent").high < 0 and gap(task="intent") <= -0.03}
  logic-calibration:
    claim: It adds at least 0.02 to the calibration error on the logic task.
    inconclusive_if: {noise: any(error(task="logic") < 1.5 * error(task="logic").floor)}
    criteria: {worse: drift(task="logic").low > 0 and drift(task="logic") >= 0.02}
  intent-calibration:
    claim: So it does on the intent task.
    inconclusive_if: {noise: any(error(task="intent") < 1.5 * error(task="intent").floor)}
    criteria: {worse: drift(task="intent").low > 0 and drift(task="intent") >= 0.02}
