# R's answers for test_against_r.py: each case's data, and its results under audit's names.
suppressMessages({
  library(lmerTest); library(survival); library(MASS); library(sandwich); library(emmeans)
})
set.seed(as.integer(commandArgs(TRUE)[1]))
cases <- list()

# `woolB:tensionM` becomes `wool[B]:tension[M]`.
renamed <- function(names, data) {
  for (column in names(Filter(is.factor, data))) {
    names <- gsub(sprintf("(^|:)%s([^:]+)", column), sprintf("\\1%s[\\2]", column), names)
  }
  sub("(Intercept)", "intercept", names, fixed = TRUE)
}
flat <- function(table, names) {
  found <- list()
  for (part in colnames(table)) found[paste(names, part, sep = ".")] <- table[, part]
  found
}
terms_of <- function(data, value, covariance, df = Inf) {
  se <- sqrt(diag(as.matrix(covariance)))[seq_along(value)]
  reach <- qt(0.975, df) * se
  table <- cbind(value, se, z = value / se, low = value - reach, high = value + reach, p = 2 * pt(-abs(value / se), df))
  flat(table, renamed(names(value), data))
}
case <- function(name, data, ...) {
  cases[[name]] <<- list(data = data, levels = lapply(Filter(is.factor, data), levels), results = as.list(c(...)))
}
plain <- function(name, data, fit, ..., covariance = vcov(fit), df = Inf) {
  case(name, data, terms_of(data, coef(fit), covariance, df), ...)
}
linear_mixed <- function(name, data, fit, ...) {
  table <- coef(summary(fit))
  case(name, data, terms_of(data, fixef(fit), vcov(fit), table[, "df"]), residual_sd = sigma(fit),
       flat(table[, "df", drop = FALSE], renamed(rownames(table), data)), ...)
}
omnibus <- function(f, df1, df, p, names) flat(cbind(f, df1, df, p), names)
marginal <- function(table, names) flat(cbind(value = table[[ncol(table) - 4]], se = table$SE, df = table$df), names)
exact <- glm.control(1e-13, 100)
laplace <- glmerControl(tolPwrss = 1e-12, optimizer = "bobyqa")
fine <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-9))

# R's own data.
fit <- lm(breaks ~ wool * tension, uneven <- warpbreaks[-c(1:4, 30, 50), ])
summed <- list(wool = contr.sum, tension = contr.sum)
tests <- car::Anova(update(fit, contrasts = summed), type = 3)[2:4, ]
means <- suppressMessages(emmeans(fit, "tension"))
plain("factorial", uneven, fit, df = fit$df.residual, r2 = summary(fit)$r.squared,
      omnibus(tests$F, tests$Df, fit$df.residual, tests$Pr, rownames(tests)),
      marginal(summary(means), sprintf("mean:tension[%s]", c("L", "M", "H"))), marginal(summary(pairs(means))[2, ], "gap"))
fit <- lm(breaks ~ wool / tension, uneven); plain("nested", uneven, fit, df = fit$df.residual)
fit <- lm(breaks ~ 0 + wool + tension, uneven); plain("no intercept", uneven, fit, df = fit$df.residual)
for (coding in list(list("sum", contr.sum, 1:2), list("helmert", contr.helmert, 2:3), list("successive", contr.sdif, 2:3))) {
  fit <- lm(breaks ~ tension, uneven, contrasts = list(tension = coding[[2]]))
  value <- setNames(coef(fit), c("(Intercept)", paste0("tension", c("L", "M", "H")[coding[[3]]])))
  case(coding[[1]], uneven, terms_of(uneven, value, vcov(fit), fit$df.residual))
}
cars <- transform(mtcars, cyl = relevel(factor(cyl), "6")); row.names(cars) <- NULL
fit <- lm(mpg ~ cyl * wt + offset(qsec / 2), cars, weights = hp)
case("weighted", transform(cars, cyl = mtcars$cyl), terms_of(cars, coef(fit), vcov(fit), fit$df.residual))
fit <- lm(mpg ~ cyl + wt, cars)
case("adjusted means", transform(cars, cyl = mtcars$cyl), marginal(summary(emmeans(fit, "cyl")), sprintf("mean:cyl[%d]", c(6, 4, 8))))
fit <- lm(mpg ~ wt + hp, cars, weights = qsec)
for (type in c("HC0", "HC1", "HC3")) plain(type, cars, fit, covariance = vcovHC(fit, type), df = fit$df.residual, r2 = summary(fit)$r.squared)
case("HC2", cars, flat(cbind(se = sqrt(diag(vcovHC(fit, "HC2")))), c("intercept", "wt", "hp")))
for (link in c("logit", "probit", "cloglog")) plain(link, cars, glm(vs ~ mpg, binomial(link), cars, control = exact))
shares <- transform(cbpp, share = incidence / size)
plain("shares", shares, glm(share ~ period, binomial, shares, weights = size, control = exact))
claims <- transform(Insurance, Age = factor(Age, ordered = FALSE), Group = NULL)
fit <- glm(Claims ~ District + Age + offset(log(Holders)), poisson, claims, control = exact)
tests <- car::Anova(fit, type = 3, test = "Wald")[2:3, ]
plain("poisson", claims, fit, flat(cbind(f = tests$Chisq / tests$Df, p = tests$Pr), rownames(tests)))
plain("poisson HC0", claims, fit, covariance = sandwich(fit))
fit <- glm.nb(Days ~ Sex * Age, quine, control = exact); plain("negative binomial", quine, fit, theta = fit$theta)
for (link in c("log", "inverse")) {
  fit <- glm(mpg ~ wt + hp, Gamma(link), cars, control = exact); plain(paste("gamma", link), cars, fit, df = fit$df.residual)
}
homes <- housing[rep(seq_len(nrow(housing)), housing$Freq), 1:4]; row.names(homes) <- NULL
for (link in c("logistic", "probit")) {
  plain(paste("ordinal", link), homes, polr(Sat ~ Infl + Cont, homes, Hess = TRUE, method = link, control = list(reltol = 1e-14)))
}
fit <- coxph(Surv(time, status) ~ karno + celltype, veteran); plain("cox", veteran, fit, events = fit$nevent)
weeks <- transform(veteran, time = time %/% 28)
plain("cox strata", weeks, coxph(Surv(time, status) ~ karno + trt + strata(celltype), weeks, robust = TRUE))
fit <- coxph(Surv(time, status) ~ rx, rats, cluster = litter); plain("cox clusters", rats, fit, df = 99)
linear_mixed("sleep", sleepstudy, fit <- lmer(Reaction ~ Days + (Days | Subject), sleepstudy, control = fine),
             as.list(setNames(attr(VarCorr(fit)$Subject, "stddev"), c("Subject.sd", "Days|Subject.sd"))))
linear_mixed("sleep apart", sleepstudy, lmer(Reaction ~ Days + (Days || Subject), sleepstudy, control = fine))
fit <- lmer(Y ~ V * N + (1 | B / V), plots <- oats[-c(1, 14, 40), ], control = fine); tests <- anova(fit)
means <- suppressMessages(emmeans(fit, "V", lmer.df = "satterthwaite"))
linear_mixed("split plot", plots, fit, omnibus(tests$`F value`, tests$NumDF, tests$DenDF, tests$Pr, rownames(tests)),
             marginal(summary(means), sprintf("mean:V[%s]", levels(oats$V))))
fit <- glmer(share ~ period + (1 | herd), shares, binomial, laplace, weights = size)
case("herds", shares, terms_of(shares, fixef(fit), vcov(fit)))

# Fresh data.
made <- expand.grid(item = 1:16, subject = 1:24)
made <- within(made, {
  x <- rnorm(384); z <- rnorm(384); w <- runif(384, 0.5, 2); noise <- rnorm(384)
  cue <- factor(c("a", "b", "c")[(item + subject) %% 3 + 1])
  shared <- rnorm(24)[subject] + rnorm(16)[item]
  y <- shared + x * (0.4 + rnorm(24, 0, 0.6)[subject] + rnorm(16, 0, 0.6)[item]) + noise / sqrt(w)
  hit <- rbinom(384, 1, plogis(shared + x / 2)); count <- rpois(384, exp(shared / 2 + x / 4))
  taken <- z + noise + rnorm(384)
})[sample(384, 340), ]
row.names(made) <- NULL
linear_mixed("crossed", made, lmer(y ~ x + (1 + x | subject) + (1 + x | item), made, weights = w, control = fine))
fit <- lmer(y ~ x + cue + (1 | item) + (0 + x | subject), made, weights = w, control = fine); tests <- anova(fit)[2, ]
linear_mixed("slope alone", made, fit, omnibus(tests$`F value`, tests$NumDF, tests$DenDF, tests$Pr, "cue"))
# lme4's `||` does not part a factor's columns, so they are written out.
coded <- transform(made, a = (cue == "a") - (cue == "c"), b = (cue == "b") - (cue == "c"))
coded$y <- with(coded, y + a * sin(subject) + b * cos(2 * subject))
fit <- coef(summary(lmer(y ~ x + a + b + (a + b || subject), coded, control = fine)))
case("factor apart", coded, `cue[a].value` = fit["a", 1], `cue[a].se` = fit["a", 2], `cue[a].df` = fit["a", 3])
fit <- glmer(hit ~ x + (1 | subject) + (1 | item), made, binomial, laplace)
case("crossed binomial", made, terms_of(made, fixef(fit), vcov(fit)))
fit <- glmer(count ~ x + offset(log(w)) + (1 | subject), made, poisson, laplace)
case("mixed poisson", made, terms_of(made, fixef(fit), vcov(fit)))
fit <- lm(y ~ x + z + factor(subject) + factor(item), made, weights = w)
case("absorbed", made, terms_of(made, coef(fit)[2:3], vcov(fit)[2:3, 2:3], fit$df.residual))
case("absorbed HC1", made, terms_of(made, coef(fit)[2:3], vcovHC(fit, "HC1")[2:3, 2:3], fit$df.residual))
fit <- glm(count ~ x + z + factor(subject) + factor(item) + offset(log(w)), poisson, made, control = exact)
case("absorbed poisson", made, terms_of(made, coef(fit)[2:3], vcov(fit)[2:3, 2:3]))
fit <- lm(y ~ x, made)
plain("clusters", made, fit, covariance = vcovCL(fit, ~subject, "HC1"), df = 23)
case("CR2", made, x.se = sqrt(vcovCL(fit, ~subject, "HC2")[2, 2]))
# Where the textbook's sum is smaller than one of its parts, audit keeps that part.
ways <- sapply(c(~ subject + item, ~subject, ~item), function(by) vcovCL(fit, by, "HC1", multi0 = FALSE)[2, 2])
case("two ways", made, x.se = sqrt(max(ways, vcovHC(fit, "HC1")[2, 2])))
first <- lm(taken ~ x + z, made); second <- lm(y ~ x + taken, transform(made, taken = fitted(first)))
left <- made$y - model.matrix(~ x + taken, made) %*% coef(second)
plain("instruments", made, second, covariance = vcov(second) * sum(left^2) / deviance(second), df = second$df.residual,
      first_stage_f = coef(summary(first))["z", "t value"]^2)

cat(jsonlite::toJSON(cases, auto_unbox = TRUE, digits = NA, dataframe = "columns"))
