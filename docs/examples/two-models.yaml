format: 1
id: two-models
title: A distilled model against its teacher, on three tasks
foreknowledge: none
design:
  factors: {model: [student, teacher], task: [arithmetic, code, reading], seed: [1, 2, 3]}
  replicates: 40
acquire:
  external:
    unique: {by: [model, task, seed, item]}
columns: {item: str, correct: bool}
missing: undetermined
endpoints:
  gap:
    method: difference
    of: correct
    between: {model: [student, teacher]}
    test: paired-t
    unit: item
    by: [task]
    side: greater
    margin: 0.15
  close_enough: {method: family, from: gap, of: margin_p, adjust: holm}
predictions:
  no-worse:
    claim: On every task, the student's accuracy is at most 15 points below the teacher's.
    criteria:
      each-task: all(close_enough < 0.05)
