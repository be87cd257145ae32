# A scripted stand-in answers. To ask a real model, replace the `model` block: see docs/probes.md.
format: 2
id: game-coordination
title: Players agree on a focal option with no social process
foreknowledge: related
checklist: scale-v1
notes: >-
  From appendix S11 of "Predicting the scale limits of social mechanisms in agent societies", which gives no prompts,
  sizes or figures. Ours were all chosen before any run.
design:
  factors: {order: [shared, own]}
  constants: {players: 8}
  replicates: 20
acquire:
  probe:
    model: {provider: scripted, function: probes/games/standin.py:reply}
    trial: probes/games/coordination.py:play
    answer: pick
    allowed: [reed, gold, moss, clay]
columns: {same_word: float, same_place: float}
stopping: {max_calls: 960}
missing: drop
checks:
  C1: {observable: intensive, statement: Agreement is a share of the players. Random picks give about 0.44 among eight.}
  C2: {of: word}
  C3: No player can influence another.
  C4: There is one round, and nothing follows it.
  C5: The ceiling is the claim. It shows that the game cannot test a mechanism, and nothing is tested on it.
endpoints:
  word: {method: mean, of: same_word, by: [order]}
  place: {method: mean, of: same_place, by: [order]}
predictions:
  coordinates:
    claim: Players who see one list pick the same option at once, with no messages and no history.
    criteria: {agree: word(order="shared") >= 0.9}
  focal:
    claim: When each sees another order, they still agree on a word or on a place in the list.
    criteria:
      word-or-place: max(word(order="own"), place(order="own")) >= 0.9
