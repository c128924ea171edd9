# Times glmmTMB and lme4 on one table: Rscript approximations.R TABLE FORMULA FAMILY PACKAGE...
# Prints a line for each package and quantity: the package, the quantity, and its estimate.
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[1], stringsAsFactors = TRUE)
formula <- as.formula(arguments[2])
for (package in arguments[-(1:3)]) {
  suppressMessages(library(package, character.only = TRUE))
  fitter <- if (package == "lme4") glmer else glmmTMB
  seconds <- system.time(fit <- suppressWarnings(fitter(formula, rows, family = arguments[3])))
  coefficients <- if (package == "lme4") fixef(fit) else fixef(fit)$cond
  scales <- sapply(if (package == "lme4") VarCorr(fit) else VarCorr(fit)$cond, function(v) sqrt(v[1, 1]))
  values <- c(seconds = unname(seconds[1] + seconds[2]), coefficients, setNames(scales, paste0(names(scales), ".sigma")))
  write.table(data.frame(package, names(values), values), sep = ",", row.names = FALSE, col.names = FALSE)
}
