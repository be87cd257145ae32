# A frozen version: to change anything, copy this file under a new name.
name: scale-v1
title: Does a social mechanism survive as the population grows?
source: >-
  The codes and their formulas follow "Predicting the scale limits of social mechanisms in agent societies".
  The wording is this project's.

codes:
  C1:
    kind: check
    name: Comparable observable
    rule: >-
      The outcome has to mean the same thing at every population size. A total rises with N, and the chance that
      everybody does something falls as p^N, whatever the mechanism does.
    diagnostic: See whether the outcome is a total or a statement about all agents at once.
    use: Such an outcome supports no prediction until it is normalised or set against a null model.
    check: comparable
  C2:
    kind: check
    name: Ignition
    rule: The mechanism has to start somewhere, by itself at the reference size or after seeding from outside.
    diagnostic: Count how often it fires at each size.
    use: If it fires at no size, the test is invalid. If it stops firing only at large N, that is a result under A2.
    check: ignition
  C3:
    kind: check
    name: Causal neighbourhood
    rule: >-
      Whatever can influence an agent before measurement ends has to fit inside the population, and have the same
      shape at every size. Global coupling needs an argument of its own.
    diagnostic: On a ring with reach r per round and a horizon of T rounds, compare N with 2rT.
    use: Sizes below the bound cannot be compared with the others.
    check: neighbourhood
  C4:
    kind: check
    name: Endgame
    rule: Agents who know when the game ends act differently near the end.
    diagnostic: See whether any estimate pools the last rounds with earlier ones.
    use: Leave the last rounds out, or report them by themselves.
    check: endgame
  C5:
    kind: check
    name: Dynamic range
    rule: A measurement stuck at its floor or ceiling looks flat whatever the mechanism does.
    diagnostic: Compare each cell with the ends of its scale.
    use: A saturated cell decides nothing. Retune it, and keep it out of the prediction.
    check: saturation

  E1:
    kind: input
    name: Input about an individual
    rule: The decision looks up something about the particular agent in front of it.
    diagnostic: See whether the lookup is keyed by identity.
    use: The path has to go through the coverage audit, A2.
    needs: [A2]
  E2:
    kind: input
    name: Input about a type or a density
    rule: >-
      How common a type is does not thin out merely because there are more agents. The process that sets that
      frequency can still run out of time (A4) or take ever smaller steps (A5).
    diagnostic: See whether the decision needs only a frequency, and then audit what produces it.
    use: Lifts A2, and nothing else.
    waives: [A2]
  E3:
    kind: input
    name: Count or proportion
    rule: Whether an agent attends to a count, its denominator or the format cannot be assumed.
    diagnostic: Probe single decisions, varying each of the three.
    use: The probe settles what the input is, and gives the path its gain.
    needs_probe: true
    explains_decay: true
  E4:
    kind: input
    name: Public record
    rule: Making a record public does not show that agents see it as often in a large population as in a small one.
    diagnostic: Measure at several sizes how often the record reaches a decision.
    use: Opens the way to B3, and proves nothing by itself.

  A1:
    kind: degradation
    name: Re-encounter
    rule: Two given agents meet again less often as N grows, about 1/(N - 1) per round under random matching.
    diagnostic: Count the pairs that the matching rule produces.
    use: Supports a decay or a transition in the path's exposure.
  A2:
    kind: degradation
    name: Targeted coverage
    rule: >-
      The chance that a decider knows something about its present partner is about lambda * tau_eff / N, for
      messages that arrive at rate lambda and last tau_eff.
    diagnostic: Measure the share of decisions that are informed.
    use: Supports a decay or a transition in the path's exposure.
  A3:
    kind: degradation
    name: Monitoring reach
    rule: An act is sanctioned only if someone able to sanction sees it, and that chance can fall with N.
    diagnostic: Count who observes whom.
    use: Supports a decay or a transition in the path's exposure.
  A4:
    kind: degradation
    name: Time budget
    rule: The time to converge grows with N, while the horizon T stays as it is.
    diagnostic: Measure the time to converge at each size, and see whether a longer horizon restores the effect.
    use: Supports a decay or a transition in the path's exposure.
  A5:
    kind: degradation
    name: Diluted update
    rule: Each event moves a shared quantity by a step that is divided by N.
    diagnostic: Look for a factor of 1/N in the update rule.
    use: Supports a decay or a transition in the path's exposure.

  I1:
    kind: correction
    name: Lifetime in a bounded memory
    rule: >-
      With M slots, new messages overwrite old ones. If fading and overwriting are independent, a message lasts about
      tau_eff = 1 / (1/tau + lambda/M).
    diagnostic: Compare the overwriting rate lambda/M with the fading rate 1/tau.
    use: Moves the turning scale. Never a reason for decay by itself.
  I2:
    kind: correction
    name: Capacity
    rule: Agents and channels can store and handle only so much.
    diagnostic: Compare the load at each size with the limit.
    use: Moves the turning scale. Never a reason for decay by itself.
  I3:
    kind: correction
    name: Saturating response
    rule: Past some point, more input changes behaviour no further. This is about the agent; C5 is about the measure.
    diagnostic: Trace the response over the inputs that occur.
    use: Moves the turning scale. Never a reason for decay by itself.

  B1:
    kind: compensation
    name: Supercritical spread
    rule: If each message gives rise to more than one other, coverage climbs to a cap and does not fall as 1/N.
    diagnostic: Calculate or measure the reproduction number R0.
    use: Supports a flat curve, if its diagnostic passes.
  B2:
    kind: compensation
    name: Amplification by selection
    rule: Selection can raise a seed of order 1/N to a share that is the same at every size.
    diagnostic: Measure the long-run share at several sizes.
    use: Supports a flat curve, if its diagnostic passes.
  B3:
    kind: compensation
    name: Coverage restored by an institution
    rule: A public record (E4) can keep information within reach however many agents there are.
    diagnostic: Measure visibility or the rate of queries, and show that it does not depend on N.
    use: Supports a flat curve, if the input is E4 and its diagnostic passes.
    needs: [E4]
  B4:
    kind: compensation
    name: Parallel path
    rule: A second path that does not depend on N can carry the effect after the first has faded.
    diagnostic: Measure what the second path carries, and register the ablation that removes it. That may run later.
    use: Supports a conditional prediction, if the path is in the table and its ablation is registered at filing.
    needs_ablation: true
