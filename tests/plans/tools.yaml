format: 2
id: tools
title: Whether the layout of a tool's description changes which tool is called
foreknowledge: none
acquire: {external: {}}
stopping: {units: {request: 60}}
columns: {request: int, layout: [usual, table, tags, prose, schema, bare], needs_detail: bool, right: bool}
unit: request
missing: drop
endpoints:
  table: &gap {method: difference, of: right, between: {layout: [table, usual]}, bootstrap: 1000, percentiles: plain}
  tags: {<<: *gap, between: {layout: [tags, usual]}}
  prose: {<<: *gap, between: {layout: [prose, usual]}}
  schema: {<<: *gap, between: {layout: [schema, usual]}}
  control: {<<: *gap, between: {layout: [bare, usual]}, where: needs_detail}
predictions:
  layout:
    claim: Some layout differs from the usual one.
    inconclusive_if: &blind {insensitive: control.high >= 0}
    criteria:
      differs: max(table.low, tags.low, prose.low) > 0 or min(table.high, tags.high, prose.high) < 0
    despite: {many-chances: The plan does not adjust its three intervals.}
  schema:
    claim: Moving the details into the schema makes a difference.
    inconclusive_if: *blind
    criteria:
      differs: schema.low > 0 or schema.high < 0
