# yaml-language-server: $schema=protocol.schema.json
format: 1
id: "@ID@"
title: The higher learning rate ends with a lower loss
foreknowledge: none            # or related (you know pilots), unseen (the data exist, unread), seen

design:
  factors: {lr: [0.01, 0.1]}   # every combination of levels is a cell
  constants: {steps: 100}
  replicates: 10               # seeds per cell
  paired: [lr]                 # both rates get the same seeds

acquire:
  # Your script, as it is. {out} is an empty folder for each trial. Filing freezes the script and what it imports.
  command: [python, "@NAME@_train.py", --lr, "{lr}", --steps, "{steps}", --seed, "{seed}", --out, "{out}"]
  read: "{out}/metrics.json"   # or a CSV, for its last row
  artefacts: ["{out}/*.ckpt"]  # kept and hashed, out of git; other files are discarded
  workers: 1                   # trials at once; or `devices: [0, 1]`, for one on each GPU
columns: {loss: float}         # what to take from that file

endpoints:
  gap: {method: difference, of: loss, between: {lr: [0.1, 0.01]}}

predictions:
  faster-is-better:
    claim: After the same number of steps, the higher rate has the lower loss.
    criteria:                  # it holds if all of these pass
      below-zero: gap.high < 0
