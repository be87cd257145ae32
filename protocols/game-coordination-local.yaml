# It needs SmolLM2-135M-Instruct behind llama.cpp's server, on this port.
format: 2
id: game-coordination-local
title: Players agree on a focal option with no social process, on a small local model
foreknowledge: related
checklist: scale-v1
notes: >-
  A small version of game-coordination, with the same rules. This model gave in every readable reply to an earlier,
  differently worded donation probe.
design:
  factors: {order: [shared, own]}
  constants: {players: 8}
  replicates: 3
acquire:
  probe:
    model:
      provider: openai
      name: smollm2-135m-instruct
      base_url: http://127.0.0.1:8093/v1
      temperature: 1
      max_tokens: 20
      send_seed: true
      structured: true
    trial: probes/games/coordination.py:play
    answer: pick
    allowed: [reed, gold, moss, clay]
    concurrency: 2
columns: {same_word: float, same_place: float}
stopping: {max_calls: 96}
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
