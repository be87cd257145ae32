format: 1
id: framing
title: Loss framing raises the intention to insure, whoever the messenger is
foreknowledge: none
design:
  factors: {frame: [gain, loss], messenger: [expert, peer]}
stopping: {records: [150, 170]}
acquire:
  external:
    rename: {Q1: intention, Q2: attention}
    private: {Finished: bool, ResponseId: str}
    where: Finished
    unique: {by: ResponseId}
columns: {intention: [1, 2, 3, 4, 5, 6, 7], attention: [red, green, blue]}
exclude:
  inattentive: missing(attention) or attention != "blue"
unit: record
missing: drop
derive:
  loss: (frame == "loss") - 0.5
  expert: (messenger == "expert") - 0.5
endpoints:
  cells: {method: mean, of: intention, by: [frame, messenger]}
  fit: {method: ols, of: intention, terms: {framing: loss, source: expert, both: loss * expert}}
  source_gap: {method: difference, of: intention, between: {messenger: [expert, peer]}, test: welch, margin: 0.6}
predictions:
  loss-frame:
    claim: A loss frame raises the intention to insure.
    requires:
      attentive: min(cells.n) >= 30
    criteria:
      raises: fit.framing.low > 0
  messenger:
    claim: The messenger moves that intention by less than 0.6 points.
    requires:
      attentive: min(cells.n) >= 30
    criteria:
      equivalent: source_gap.margin_p < 0.05
