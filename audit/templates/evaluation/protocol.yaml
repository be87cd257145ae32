# yaml-language-server: $schema=protocol.schema.json
format: 1
id: "@ID@"
title: The big model does sums better than the small one
foreknowledge: none            # or related (you know pilots), unseen (the data exist, unread), seen
design:
  items: {file: "@NAME@_private/items.jsonl", id: id}   # git ignores that folder
  factors: {model: [big, small]}
acquire:
  probe:
    models:                    # stand-ins; a real one is {provider: openai, name: MODEL, max_tokens: 200}
      big: {provider: scripted, function: "@NAME@_models.py:big"}
      small: {provider: scripted, function: "@NAME@_models.py:small"}
    prompt: "{{ item.question }} Show your working, and end with '#### ' and the number."
    score:                     # a reply is asked for once; under `match`, an unusable one is false
      correct: {extract: "#### (.*)", match: number, target: gold}
      working: {judge: {provider: scripted, function: "@NAME@_models.py:judge"}, prompt: "@NAME@_rubric.jinja", answer: grade}
columns: {correct: bool, working: [good, poor]}
records: hashed                # keeps the prompts out of git; `stored` publishes them with the study
missing: drop                  # inconclusive if over a fifth of the grades is unreadable, or unevenly
endpoints:
  accuracy: {method: difference, of: correct, between: {model: [big, small]}}
  clarity: {method: difference, of: working == "good", between: {model: [big, small]}}
predictions:
  better: {claim: The big model is better at both., criteria: {right: accuracy.low > 0, clear: clarity.low > 0}}
