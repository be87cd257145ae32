format: 2
id: vision
title: Tuning a model to answer questions on figures, and to point at its evidence
foreknowledge: none
acquire: {external: {}}
stopping: {units: {question: 300}}
columns: {question: int, model: [base, tuned], right: bool, box_score: float, overlap: float, reproduced: bool}
unit: question
missing: drop
endpoints:
  accuracy: {method: rate, of: right, by: model}
  pointing: {method: average-precision, of: box_score, against: overlap >= 0.5, by: model}
  working: {method: rate, of: "coalesce(reproduced, false)", where: model == "tuned"}
predictions:
  answers:
    claim: Tuning raises accuracy.
    criteria: {apart: accuracy(model="tuned").low > accuracy(model="base").high}
  points:
    claim: It raises the average precision of the boxes.
    criteria: {apart: pointing(model="tuned").low > pointing(model="base").high}
  works:
    claim: Most of the tuned model's workings give its answer. One that cannot be run counts against it.
    criteria: {most: working > 0.5}
