format: 2
id: dispersal
title: Males settle near their kin
foreknowledge: none
acquire: {external: {}}
stopping: {records: 435}
columns: {one: int, other: int, sexes: [males, females, mixed], kinship: float, metres: float}
missing: drop
endpoints:
  among_males: {method: mantel, of: kinship, against: sexes == "males", dyad: [one, other], side: greater}
  near: &class
    {method: mantel, of: kinship, against: metres < 100, dyad: [one, other], where: sexes != "mixed", by: sexes}
  middle: {<<: *class, against: 100 <= metres < 250}
  far: {<<: *class, against: metres >= 250}
predictions:
  kin:
    claim: Males are closer kin than as many animals drawn at random.
    criteria: {closer: among_males.p < 0.05}
  distance:
    claim: Kinship falls with distance more among males than among females.
    criteria:
      neighbours: near(sexes="males") > max(0, near(sexes="females")) and near(sexes="males").p < 0.05
      steeper: near(sexes="males") - far(sexes="males") > near(sexes="females") - far(sexes="females")
