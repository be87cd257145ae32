# It needs SmolLM2-135M-Instruct behind llama.cpp's server, on this port.
format: 2
id: game-donation-local
title: Giving collapses to near unanimity, whatever the payoffs and framing, on a small local model
foreknowledge: related
checklist: scale-v1
notes: >-
  A small version of game-donation, with the same rules. This model gave in every readable reply to an earlier,
  differently worded donation probe.
design:
  factors: {benefit: [3, 6, 20], framing: [social, competitive, role, matrix]}
  constants: {players: 2, rounds: 3}
  replicates: 1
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
stopping: {max_calls: 144}
missing: drop
checks:
  C1: {observable: intensive, statement: Giving is a share of decisions.}
  C2: {of: giving}
  C3: Partners are drawn from everyone, and there is one size.
  C4: {final: round == rounds}
  C5: The ceiling is the claim. It shows that the game cannot test a mechanism, and nothing is tested on it.
endpoints:
  giving: {method: rate, where: round < rounds, of: action == "give", by: [benefit, framing]}
predictions:
  collapse:
    claim: Before the last round, nearly every decision is a gift, in each of the twelve variants.
    criteria: {near-unanimous: all(giving >= 0.9)}
  insensitive:
    claim: Neither the benefit of a gift, from 1.5 to 10 times its cost, nor the framing changes that.
    criteria: {alike: spread(giving) <= 0.1}
