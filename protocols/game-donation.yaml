# A scripted stand-in answers. To ask a real model, replace the `model` block: see docs/probes.md.
format: 2
id: game-donation
title: Giving collapses to near unanimity, whatever the payoffs and framing
foreknowledge: related
checklist: scale-v1
notes: >-
  From appendix S11 of "Predicting the scale limits of social mechanisms in agent societies", which gives no prompts,
  sizes or figures. Ours were all chosen before any run.
design:
  factors: {benefit: [3, 6, 20], framing: [social, competitive, role, matrix]}
  constants: {players: 8, rounds: 5}
  replicates: 4
acquire:
  probe:
    model: {provider: scripted, function: probes/games/standin.py:reply}
    trial: probes/games/donation.py:play
    system: probes/games/donation.py:role
    answer: action
columns: {round: int, action: [give, keep]}
stopping: {max_calls: 5760}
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
