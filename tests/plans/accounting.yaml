format: 2
id: accounting
title: Whether a business story changes play in three repeated games
foreknowledge: none
acquire: {external: {}}
stopping: {units: {team: 120}}
columns: {game: [report, invest, hire], team: int, period: float, story: bool, first: float, second: float}
derive: {lied: first > 0}
missing: drop
endpoints:
  lying: {method: chi-square, of: lied, against: story, where: game == "report", unit: record}
  opening: &fit
    method: regression
    formula: first ~ story | period
    where: lied or game != "report"
    by: game
    cluster: [team, period]
    errors: hc1
  reply: {<<: *fit, formula: second ~ story | period, where: game != "report"}
  opening_trend: {<<: *fit, formula: first ~ story * period}
  reply_trend: {<<: *fit, formula: second ~ story * period, where: game != "report"}
predictions:
  lying: {claim: The story changes how often players lie., criteria: {differs: lying.p < 0.05}}
  padding: {claim: It changes by how much., criteria: {differs: opening(game="report").story.p < 0.05}}
  stake: {claim: It changes the stake., criteria: {differs: opening(game="invest").story.p < 0.05}}
  repayment: {claim: It changes the share repaid., criteria: {differs: reply(game="invest").story.p < 0.05}}
  pay: {claim: It changes the pay offered., criteria: {differs: opening(game="hire").story.p < 0.05}}
  work: {claim: It changes the work done., criteria: {differs: reply(game="hire").story.p < 0.05}}
