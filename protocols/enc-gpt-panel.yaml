# audit import enc-gpt-panel replay_fields.csv
# Ezaki, Imura and Nishinari (arXiv:2608.06968) released the data. docs/state-encodings.md lists the columns.
format: 1
id: enc-gpt-panel
title: The released replay fields are the panel that was frozen
foreknowledge: seen
design:
  factors: {source_encoding: [moments, centers, intervals]}
  replicates: 16
acquire: external
columns:
  {physical_hash: str,
   n00: int, n01: int, n02: int, n03: int, n04: int, n05: int, n06: int, n07: int,
   n08: int, n09: int, n10: int, n11: int, n12: int, n13: int, n14: int, n15: int,
   n16: int, n17: int, n18: int, n19: int, n20: int, n21: int, n22: int, n23: int}
missing: undetermined
endpoints:
  panel: {method: python, function: probes/encodings/panel.py:identify, results: [digest, matching]}
predictions:
  frozen:
    claim: Each field has its stated hash, and together they have the digest that the authors locked.
    criteria:
      fields: panel.matching == 48
      digest: panel.digest == "f867ea99b9fe4e803034c7d1aed3d7a6012910d569bb64a38d59627688e1c224"
