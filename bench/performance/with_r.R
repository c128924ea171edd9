# Times a fit with its coefficients' standard errors, as often as `median_run` in store.py would.
#     Rscript with_r.R PACKAGE TABLE FORMULA FAMILY ZERO_FORMULA
# Prints the package's version, and then as CSV the CPU seconds and the estimates, under gibbous's names.
arguments <- commandArgs(trailingOnly = TRUE)
package <- arguments[1]
suppressWarnings(suppressMessages(library(package, character.only = TRUE)))
rows <- read.csv(arguments[2])
formula <- as.formula(arguments[3])
family <- sub("neg_binomial_2", "nbinom2", arguments[4])

fit_with_errors <- function() {
  fit <- if (package == "glmmTMB") glmmTMB(formula, rows, family, ziformula = as.formula(arguments[5]))
    else if (family == "gaussian") lmer(formula, rows)
    else glmer(formula, rows, family)
  vcov(fit)
  fit
}

seconds <- c()
while (length(seconds) < 3 && all(seconds < 10)) {
  seconds <- c(seconds, sum(system.time(fit <- fit_with_errors())[1:2]))
}

prefixed <- function(values, pattern) setNames(values, sprintf(pattern, names(values)))
values <- c(seconds = median(seconds), sigma = sigma(fit))
if (package == "glmmTMB") {
  values <- c(values, fixef(fit)$cond, prefixed(fixef(fit)$zi, "zero.%s"))
  covariances <- VarCorr(fit)$cond
} else {
  values <- c(values, fixef(fit))
  covariances <- VarCorr(fit)
}
for (group in names(covariances)) {
  scales <- attr(covariances[[group]], "stddev")
  names(scales) <- paste0(group, ".sigma", if (length(scales) > 1) sprintf("[%s]", names(scales)))
  values <- c(values, scales)
}
cat(package, " ", format(packageVersion(package)), "\n", sep = "")
write.csv(values)
