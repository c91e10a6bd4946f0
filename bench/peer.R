# Times cv.glmnet over ten alphas on every core, or cv.gglasso on groups of five,
# with the data in memory. Prints the seconds and the least cross-validated error.
# Usage: Rscript peer.R DATA.csv MODEL, for columns named x…, y… and fold, where
# MODEL is one of glmnet's families, or group.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
names <- scan(arguments[1], "", sep = ",", nlines = 1, quiet = TRUE)
table <- matrix(scan(arguments[1], sep = ",", skip = 1, quiet = TRUE),
  ncol = length(names), byrow = TRUE, dimnames = list(NULL, names))
x <- table[, startsWith(names, "x")]
y <- table[, startsWith(names, "y")]
if (arguments[2] == "cox") y <- survival::Surv(y[, 1], y[, 2])
ties <- if (arguments[2] == "cox") list(cox.ties = "breslow")
folds <- table[, "fold"] + 1
cores <- length(parallel::mcaffinity())

tune_groups <- function() {
  groups <- (seq_len(ncol(x)) + 4) %/% 5
  gglasso::cv.gglasso(scale(x), y, groups, loss = "ls", pred.loss = "L2", foldid = folds)$cvm
}
tune_alphas <- function() {
  unlist(parallel::mclapply(1:10 / 10, function(alpha) {
    do.call(cv.glmnet, c(list(x, y, family = arguments[2], alpha = alpha, foldid = folds), ties))$cvm
  }, mc.cores = cores))
}
tune <- if (arguments[2] == "group") tune_groups else tune_alphas
# Loads the peers' code before the clock starts.
invisible(cv.glmnet(x[, 1:2] + rnorm(nrow(x)), rnorm(nrow(x))))
invisible(loadNamespace("gglasso"))
seconds <- system.time(errors <- tune())[["elapsed"]]
cat(seconds, format(min(errors), digits = 15), "\n")
