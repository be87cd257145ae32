# A closed loop of 36 calls, to try the instrument on a real model: llama.cpp's server on this machine, started with
# `-c 4096 -np 2` so that the longest prompt fits. It is far too small to say anything about the model.
format: 1
id: enc-local
title: A small local model can take the place of the oscillator agents
foreknowledge: none
design:
  factors: {encoding: [moments, centers, intervals], K: [0, 0.15]}
  constants: {N: 3, T: 2}
  replicates: 1
  paired: [encoding]
  seed: 709
acquire:
  probe:
    model:
      provider: openai
      name: smollm2-135m-instruct
      base_url: http://127.0.0.1:8080/v1
      temperature: 0.7
      max_tokens: 20
      send_seed: true
      structured: true
    trial: probes/encodings/trials.py:closed_loop
    answer: social_action
    allowed: [retard, stay, advance]
    concurrency: 2
    timeout: 600
columns:
  {init_seed: int, actions: str, final_r1: float, final_r2: float, mean_r1: float, mean_activity: float, torque: float,
   terminal_lock: bool, lock_time: int, onset_time: int, crossing_time: int, orders_checksum: int,
   label: [polar_locked, high_r2_nonpolar, partial_polar_order, low_polar_active]}
stopping: {max_calls: 72}
missing: undetermined

endpoints:
  uncoupled: {method: summary, where: K == 0, of: orders_checksum, unit: encoding}
  activity: {method: mean, of: mean_activity, by: [encoding]}

predictions:
  acts:
    claim: Under every encoding the model answers each step, and sometimes moves.
    requires:
      uncoupled-runs-match: uncoupled.n == 3 and uncoupled.min == uncoupled.max
    criteria:
      moves: all(activity > 0)
