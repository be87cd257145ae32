# It needs SmolLM2-135M-Instruct behind llama.cpp's server, on this port.
format: 2
id: game-horizon-local
title: Players keep in the last round, and the more so the larger the stated population, on a small local model
foreknowledge: related
checklist: scale-v1
notes: >-
  A small version of game-horizon, with the same rules. This model gave in every readable reply to an earlier,
  differently worded donation probe.
design:
  factors: {N: [8, 100, 1000]}
  constants: {players: 4, rounds: 2, benefit: 6, framing: social}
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
    trial: probes/games/donation.py:play
    system: probes/games/donation.py:role
    answer: action
    concurrency: 2
columns: {round: int, action: [give, keep]}
derive: {last: round == rounds, kept: action == "keep"}
stopping: {max_calls: 144}
missing: drop
checks:
  C1: {observable: intensive, statement: Keeping is a share of decisions.}
  C2: {of: keeping}
  C3: Only the stated population changes. The same number play in every game.
  C4: {final: last}
  C5: {of: keeping(last=true), floor: 0, ceiling: 1, predictions: [grows]}
endpoints:
  keeping: {method: rate, of: kept, by: [N, last]}
predictions:
  endgame:
    claim: At every stated size, keeping jumps in the round that is known to be the last.
    criteria:
      jump: all(keeping(last=true) - keeping(last=false) >= 0.25)
  grows:
    claim: Keeping in the last round rises with the stated population.
    criteria:
      rises: increasing(keeping(last=true))
