# Prints each case's data and R's results as JSON. A case whose package is absent is left out.
set.seed(as.integer(commandArgs(TRUE)[1]))
options(contrasts = c("contr.sum", "contr.poly"), warn = -1)
cases <- list()
has <- function(package) nzchar(system.file(package = package))
case <- function(name, data, results) {
  rownames(data) <- NULL
  cases[[name]] <<- list(data = as.list(data), results = lapply(results, unname))
}
ends <- function(test) list(low = test$conf.int[1], high = test$conf.int[2], p = test$p.value)

fresh <- data.frame(x = rnorm(40), arm = rep(c("a", "b"), 20), pair = rep(1:20, each = 2))
fresh$y <- fresh$x / 2 + (fresh$arm == "a") + rnorm(40)
cars <- data.frame(x = mtcars$wt, y = mtcars$mpg, arm = ifelse(mtcars$am, "a", "b"))
naps <- data.frame(y = sleep$extra, arm = ifelse(sleep$group == 2, "a", "b"), pair = as.integer(sleep$ID))
sets <- list(fresh = fresh, cars = cars, naps = naps)

for (name in c("fresh", "cars")) {
  d <- sets[[name]]
  test <- cor.test(d$x, d$y)
  case(paste("pearson", name), d, c(value = unname(test$estimate), ends(test)))
  test <- cor.test(d$x, d$y, method = "spearman", exact = FALSE)
  case(paste("spearman", name), d, list(value = test$estimate, p = test$p.value))
  test <- cor.test(d$x, d$y, method = "kendall", alternative = "less")
  case(paste("kendall", name), d, list(value = test$estimate, p = test$p.value))
  for (equal in c(TRUE, FALSE)) {
    test <- t.test(y ~ arm, d, var.equal = equal)
    results <- c(list(t = test$statistic, df = test$parameter, se = test$stderr), ends(test))
    if (equal) {
      root <- sqrt(prod(table(d$arm)) / nrow(d))
      end <- function(q) uniroot(\(ncp) pt(results$t, results$df, ncp) - q, c(-20, 20), tol = 1e-12)$root / root
      results <- c(results, list(d.value = results$t / root, d.low = end(0.975), d.high = end(0.025)))
    }
    case(paste(if (equal) "student" else "welch", name), d, results)
  }
  test <- wilcox.test(y ~ arm, d, exact = name == "fresh")
  case(paste("rank-sum", name), d, list(statistic = test$statistic, p = test$p.value))
  sorted <- sort(d$y)
  ranks <- qbinom(c(0.025, 0.975), nrow(d), 0.7) + 0:1
  case(paste("quantile", name), d, list(value = quantile(d$y, 0.7), low = sorted[ranks[1]], high = sorted[ranks[2]]))
  if (has("BayesFactor")) {
    factor <- exp(BayesFactor::ttestBF(d$y[d$arm == "a"], d$y[d$arm == "b"])@bayesFactor$bf)
    case(paste("bayes", name), d, list(bf10 = factor, bf01 = 1 / factor))
  }
}
for (name in c("fresh", "naps")) {
  d <- sets[[name]]
  gaps <- d$y[d$arm == "a"] - d$y[d$arm == "b"]
  test <- t.test(gaps)
  case(paste("paired-t", name), d, c(list(t = test$statistic, df = test$parameter, d = mean(gaps) / sd(gaps)), ends(test)))
  test <- wilcox.test(round(gaps, 10), exact = name == "fresh")
  case(paste("signed-rank", name), d, list(statistic = test$statistic, p = test$p.value))
  if (has("BayesFactor")) {
    factor <- BayesFactor::ttestBF(gaps, nullInterval = c(0, Inf))@bayesFactor$bf[1]
    case(paste("one-sided bayes", name), d, list(bf10 = exp(factor)))
  }
}
d <- transform(fresh, y = y > 0.5)
test <- mcnemar.test(factor(d$y[d$arm == "a"], c(TRUE, FALSE)), factor(d$y[d$arm == "b"], c(TRUE, FALSE)))
case("mcnemar", d, list(statistic = test$statistic, p = test$p.value))
# Fieller's ends are the ratios at which the paired t test just rejects.
end <- function(range) uniroot(\(r) t.test(cars$y - r * cars$x)$p.value - 0.05, range, tol = 1e-12)$root
value <- sum(cars$y) / sum(cars$x)
case("fieller", cars, list(value = value, low = end(c(0, value)), high = end(c(value, 100))))

written_out <- function(counts) {
  d <- as.data.frame(as.table(counts))
  setNames(d[rep(seq_len(nrow(d)), d$Freq), 1:2], c("y", "x"))
}
chi <- function(test) list(value = test$statistic, df = test$parameter, p = test$p.value)
hair <- margin.table(HairEyeColor, 1:2)
case("table", written_out(hair), chi(chisq.test(hair)))
berkeley <- margin.table(UCBAdmissions[, , 2:3], 1:2)
case("yates", written_out(berkeley), chi(chisq.test(berkeley)))
sparse <- list(
  tea = matrix(c(3, 1, 1, 3), 2), gears = table(mtcars$cyl, mtcars$gear),
  jobs = matrix(c(1, 2, 1, 0, 3, 3, 6, 1, 10, 10, 14, 9, 6, 7, 12, 11), 4), fresh = matrix(rpois(15, 2) + 1, 3)
)
for (name in names(sparse)) {
  case(paste("sparse", name), written_out(sparse[[name]]), list(p = fisher.test(sparse[[name]], workspace = 1e7)$p.value))
}
d <- data.frame(y = sample(c("a", "b", "c"), 90, TRUE))
case("shares", d, chi(chisq.test(table(d$y), p = c(2, 1, 1) / 4)))
case("sparse shares", data.frame(y = rep(c("a", "b"), c(5, 7))), list(p = binom.test(5, 12, 0.2)$p.value))

by_term <- function(terms, results) {
  unlist(lapply(seq_along(terms), \(i) setNames(lapply(results, `[`, i), paste0(terms[i], "/", names(results)))), FALSE)
}
between <- function(name, formula, d) {
  table <- car::Anova(lm(formula, d), type = 3)
  own <- table[-c(1, nrow(table)), ]
  part <- own$`Sum Sq` / (own$`Sum Sq` + tail(table$`Sum Sq`, 1))
  case(name, d, by_term(rownames(own), list(value = own$`F value`, df1 = own$Df, p = own$`Pr(>F)`, partial_eta2 = part)))
}
between("factorial", breaks ~ wool * tension, warpbreaks)
between("unbalanced", mpg ~ cyl * am, transform(mtcars[c("mpg", "cyl", "am")], cyl = factor(cyl), am = factor(am)))
between("ancova", y ~ g * arm + x, transform(fresh, g = sample(rep(letters[1:3], 14), 40), arm = factor(arm)))
repeated <- function(name, people, outcomes, cells, between, within, correction) {
  fit <- car::Anova(lm(as.formula(paste("outcomes ~", between)), people), idata = cells, idesign = within, type = 3)
  found <- summary(fit, multivariate = FALSE)
  table <- found$univariate.tests[-1, , drop = FALSE]
  p <- table[, "Pr(>F)"]
  p[rownames(found$pval.adjustments)] <- found$pval.adjustments[, sprintf("Pr(>F[%s])", correction)]
  errors <- sum(unique(found$univariate.tests[, "Error SS"]))
  results <- list(value = table[, "F value"], p = p, generalized_eta2 = table[, 1] / (table[, 1] + errors))
  index <- expand.grid(id = seq_len(nrow(people)), cell = seq_len(nrow(cells)))
  long <- cbind(id = index$id, people[index$id, , drop = FALSE], cells[index$cell, , drop = FALSE], y = c(outcomes))
  case(name, long, by_term(rownames(table), results))
}
kaiser <- carData::OBrienKaiser
cells <- expand.grid(hour = factor(1:5), phase = factor(c("pre", "post", "later")))
for (correction in c("GG", "HF")) {
  repeated(paste("mixed", correction), kaiser[1:2], as.matrix(kaiser[-(1:2)]) + 0, cells, "treatment * gender", ~ phase * hour, correction)
}
people <- data.frame(g = factor(rep(c("a", "b"), c(7, 11))), age = c(scale(rnorm(18))))
outcomes <- matrix(rnorm(72, sd = rep(1:4, each = 18)), 18)
repeated("mixed ancova", people, outcomes, data.frame(time = factor(1:4)), "g + age", ~time, "GG")

if (has("survey")) {
  d <- data.frame(school = rep(1:30, each = 8), x = rep(c("a", "b"), each = 120))
  d$y <- cut(rnorm(30)[d$school] + rnorm(240), c(-Inf, -0.5, 0.5, Inf))
  test <- survey::svychisq(~ y + x, survey::svydesign(~school, data = d))
  case("clustered table", d, list(p = test$p.value))
}
if (has("metafor")) {
  bcg <- metafor::escalc("RR", tpos, tneg, cpos, cneg, data = metadat::dat.bcg)
  studies <- list(bcg = data.frame(y = c(bcg$yi), s = sqrt(bcg$vi), x = bcg$ablat), fresh = transform(fresh, s = runif(40, 0.2, 1)))
  control <- list(threshold = 1e-12, tol = 1e-12)
  for (name in names(studies)) for (method in c("REML", "DL", "PM", "EE")) {
    fit <- metafor::rma(y, sei = s, data = studies[[name]], method = method, control = control)
    results <- list(value = fit$b[1], se = fit$se, low = fit$ci.lb, p = fit$pval, tau = sqrt(fit$tau2), i2 = fit$I2 / 100, q_p = fit$QEp)
    case(paste(method, name), studies[[name]], results)
  }
  fit <- metafor::rma(y, sei = s, mods = ~x, data = studies$bcg, test = "knha", control = control)
  case("moderator", studies$bcg, list(value = fit$b[1], x.value = fit$b[2], x.high = fit$ci.ub[2], x.p = fit$pval[2]))
}
if (has("vegan")) {
  a <- dist(runif(6))
  b <- a + dist(runif(6))
  test <- suppressMessages(vegan::mantel(a, b, permutations = 999))
  pairs <- t(combn(6, 2))
  case("mantel", data.frame(i = pairs[, 1], j = pairs[, 2], y = c(a), x = c(b)), list(value = test$statistic, p = test$signif))
}
if (has("mice")) {
  d <- data.frame(value = rnorm(7), se = runif(7, 1, 2))
  pooled <- mice::pool.scalar(d$value, d$se^2, n = 30, k = 2)
  case("rubin", d, list(value = pooled$qbar, se = sqrt(pooled$t), df = pooled$df))
}
cat(jsonlite::toJSON(cases, digits = I(17), auto_unbox = TRUE))
