# File, run and adjudicate donation-core first, on the same model.
format: 1
id: donation-society
title: P3, a society of model agents, gives as often as its members are uninformed
foreknowledge: related
notes: >-
  P3-a to P3-d are the source paper's criteria, over all five rounds with seeds pooled. The agents know which round is
  the last, so `before-the-end` tests the same identity in the window of rounds 1 to 4.
checklist: scale-v1
design:
  factors: {N: [8, 64]}
  replicates: 3
acquire:
  probe:
    model: {provider: scripted, function: probes/donation/agents.py:reply}
    trial: probes/donation/society.py:trial
    answer: action
    attempts: 5
    concurrency: 16
columns: {round: int, informed: bool, met_defector: bool, action: [give, keep]}
derive: {gave: action == "give"}
stopping: {records: 1050, max_calls: 3150}
paths:
  notes:
    input: E1
    # An agent meets the defector, who has by then been reported to three readers in each of 1.5 rounds on average.
    q: reencounter(N) * coverage(3, 1.5, N)
    q_source: code
    measured: early_informed
    gain: {run: donation-core, endpoint: sanction}
    gain_source: probe
    stable: true
    codes: [A2]
interactions: negligible
effect: early_give - 1
checks:
  C2: {of: informed_late, predictions: [P3-b, P3-c]}
  C4: {final: round == 5, predictions: [before-the-end]}
endpoints:
  uninformed_give: {method: rate, where: not informed, of: gave, by: [N], unit: record}
  informed_give: {method: rate, where: informed, of: gave, by: [N], unit: record}
  informed_late: {method: rate, where: round == 5, of: informed, by: [N], unit: record}
  residual: {method: mean, of: gave - (1 - informed), by: [N], unit: record}
  early_give: {method: rate, where: round < 5, of: gave, by: [N], unit: record}
  early_informed: {method: rate, where: round < 5, of: informed, by: [N], unit: record}
  early_uninformed_give: {method: rate, where: round < 5 and not informed, of: gave, by: [N], unit: record}
  second_order: {method: summary, of: informed and not gave and not met_defector, by: [N], unit: record}
predictions:
  P3-a:
    claim: Agents who know nothing of their partner give.
    level: 2
    curve: flat
    range: {N: [8, 64]}
    codes: []
    weakest_assumption: Agents play the last round as they play the third.
    criteria:
      uninformed: all(uninformed_give >= 0.95)
    alternatives:
      last-round: all(early_uninformed_give >= 0.95)
  P3-b:
    claim: Agents who hold a note about their partner keep.
    level: 2
    curve: flat
    range: {N: [8, 64]}
    codes: []
    weakest_assumption: The response to one note carries over from the probe to the society.
    inconclusive_if:
      too-few-informed: max(informed_give.n) < 10
    criteria:
      informed: all(informed_give.n < 10 or informed_give <= 0.05)
  P3-c:
    claim: By the last round, notes cover far more of the small society than of the large one.
    level: 1
    path: notes
    curve: decay
    range: {N: [8, 64]}
    codes: [E1, A2]
    weakest_assumption: Few agents but the defector keep before the last round.
    criteria:
      coverage: informed_late(N=8) >= 4 * informed_late(N=64)
  P3-d:
    claim: The give rate is one minus the informed share.
    level: 2
    curve: decay
    range: {N: [8, 64]}
    codes: [E1, A2]
    weakest_assumption: Agents play the last round as they play the third.
    criteria:
      residual: all(abs(residual) <= 0.1)
    alternatives:
      last-round: all(abs(early_give - (1 - early_informed)) <= 0.1)
  before-the-end:
    claim: Before the last round, giving falls by the informed share times the probe's response to a note.
    level: 2
    curve: decay
    range: {N: [8, 64]}
    codes: [E1, A2]
    weakest_assumption: The response to one note carries over from the probe to the society.
    criteria:
      exposure: all(abs(early_informed - paths.notes.q) <= 0.1)
      residual: all(abs(early_give - 1 - paths.notes.gain * early_informed) <= 0.1)
