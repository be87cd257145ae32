# Follows enc-training. The frozen moments surrogate answers in the model's place. It needs the whole field, so it is
# shown `centers`. For large populations use `acquire: {python: probes/encodings/standin.py:population}`, with
# `surrogate` as a constant: that writes no prompts.
format: 1
id: enc-standin
title: The frozen moments surrogate synchronizes a population
foreknowledge: related
design:
  factors: {K: [-0.15, 0.15]}
  constants: {encoding: centers, N: 17, T: 30}
  replicates: 3
  seed: 708
acquire:
  probe:
    model:
      provider: scripted
      function: probes/encodings/standin.py:agent
      options:
        surrogate: {run: enc-training, endpoint: surrogate, result: frozen, where: {encoding: moments}}
        peers: 16
    trial: probes/encodings/trials.py:closed_loop
    answer: social_action
    allowed: [retard, stay, advance]
columns:
  {init_seed: int, actions: str, final_r1: float, final_r2: float, mean_r1: float, mean_activity: float, torque: float,
   terminal_lock: bool, lock_time: int, onset_time: int, crossing_time: int, orders_checksum: int,
   label: [polar_locked, high_r2_nonpolar, partial_polar_order, low_polar_active]}
missing: undetermined
endpoints:
  order: {method: mean, of: final_r1, by: [K]}
predictions:
  synchronizes:
    claim: Positive coupling orders the population, and negative coupling does not.
    criteria:
      attracted: order(K=0.15) > 0.9
      repelled: order(K=-0.15) < 0.35
