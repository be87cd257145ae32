format: 2
id: monitoring
title: Whether a failure alarm still works once its policy is compressed
foreknowledge: none
acquire: {external: {}}
stopping: {units: {episode: 2400}}
design:
  factors: {monitor: [probe, distance, actions]}
columns:
  episode: int
  split: [calibration, test]
  policy: [full, mild, harsh, hasty]
  failed: bool
  score: float
derive:
  sets_limit: split == "calibration" and policy == "full" and not failed
  place: rank(score, by=[monitor, sets_limit]) / (count(sets_limit, by=monitor) + 1)
  alarm: score > min(score if sets_limit and place >= 0.9 else max(score), by=monitor)
exclude: {calibration: split == "calibration"}
unit: episode
missing: drop
endpoints:
  alarms: {method: rate, of: alarm, where: not failed, by: [policy, monitor]}
  rise: {method: difference, of: alarm, between: {policy: [harsh, full]}, side: greater, where: not failed, by: monitor}
  ranking: {method: auroc, of: score, against: failed, between: {policy: [mild, full]}, by: monitor}
predictions:
  drifts:
    claim: Under harsh rounding, some monitor of hidden states gives more false alarms.
    criteria:
      exceeds: any(rise(monitor=["probe", "distance"]).p < 0.05)
    despite: {many-chances: The plan does not adjust its tests.}
  by-kind:
    claim: Rounding disturbs those monitors more than haste does, and the monitor of actions less.
    criteria:
      ordered: >-
        all((abs(alarms(policy="hasty") - alarms(policy="full")) < abs(alarms(policy="harsh") - alarms(policy="full")))
        == (monitor != "actions"))
  mild:
    claim: Mild rounding moves no monitor's false alarms or ranking by over 0.05.
    criteria:
      alarms: all(abs(alarms(policy="mild") - alarms(policy="full")) <= 0.05)
      ranking: all(abs(ranking) <= 0.05)
