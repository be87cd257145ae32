# A scripted stand-in answers. To ask a real model, replace the `model` block: see docs/probes.md.
format: 2
id: game-horizon
title: Players keep in the last round, and the more so the larger the stated population
foreknowledge: related
checklist: scale-v1
notes: >-
  From appendix S11 of "Predicting the scale limits of social mechanisms in agent societies", which gives no prompts,
  sizes or figures. Ours were all chosen before any run.
design:
  factors: {N: [8, 100, 1000]}
  constants: {players: 8, rounds: 5, benefit: 6, framing: social}
  replicates: 20
acquire:
  probe:
    model: {provider: scripted, function: probes/games/standin.py:reply}
    trial: probes/games/donation.py:play
    system: probes/games/donation.py:role
    answer: action
columns: {round: int, action: [give, keep]}
derive: {last: round == rounds, kept: action == "keep"}
stopping: {max_calls: 7200}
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
