# yaml-language-server: $schema=protocol.schema.json
format: 1
id: "@ID@"
title: A warning makes the model decline an offer
foreknowledge: none            # or related (you know pilots), unseen (the data exist, unread), seen

design:
  factors: {notice: [none, warning]}
  replicates: 24               # calls per cell

acquire:
  probe:
    # This stand-in needs no key, and its results are labelled as scripted. For a real model, use:
    #   model: {provider: openai, name: MODEL, temperature: 0.7, max_tokens: 50}
    model: {provider: scripted, function: "@NAME@_agent.py:reply"}
    prompt: "@NAME@_prompt.jinja"   # see samples with `audit check FILE --prompts 2`
    answer: choice             # the key of the reply's JSON object, and the column that it fills
    attempts: 1                # an unreadable answer is missing; it is never defaulted

columns: {choice: [accept, decline]}
missing: {drop: 0.1}           # inconclusive if any group loses more than this share of its answers
stopping: {max_calls: 144}     # never exceeded

endpoints:
  accepts: {method: rate, of: choice == "accept", by: [notice]}
  drop: {method: difference, of: choice == "accept", between: {notice: [none, warning]}}

predictions:
  warning-works:
    claim: The offer is accepted less often after a warning.
    requires:
      readable: min(accepts.n) >= 22
    criteria:
      fewer: drop.low > 0
