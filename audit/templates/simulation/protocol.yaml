# yaml-language-server: $schema=protocol.schema.json
format: 1
id: "@ID@"
title: The treatment raises the score
foreknowledge: none            # or related (you know pilots), unseen (the data exist, unread), seen

design:
  factors: {arm: [control, treated]}   # every combination of levels is a cell
  constants: {effect: 0.5}
  replicates: 100                      # trials per cell

# Called once per trial with the factors, the constants and a seed. Filing freezes it and what it imports.
acquire: {python: "@NAME@_trial.py:trial"}
columns: {score: float}        # what it returns: float, int, bool, str, or a list of allowed values

endpoints:
  means: {method: mean, of: score, by: [arm]}
  gap: {method: difference, of: score, between: {arm: [treated, control]}}

predictions:
  treatment-helps:
    claim: Treated trials score higher than controls.
    requires:                  # controls: unless they pass, the verdict is invalid
      centred-control: abs(means(arm="control")) < 0.5
    criteria:                  # it holds if all of these pass
      above-zero: gap.low > 0
