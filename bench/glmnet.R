# Times cv.glmnet over ten alphas on every core, with the data in memory.
# Prints the seconds and the least cross-validated error.
# Usage: Rscript glmnet.R DATA.csv REPEATS, for columns named y and fold.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
x <- as.matrix(table[setdiff(names(table), c("y", "fold"))])
folds <- table$fold + 1
cores <- length(parallel::mcaffinity())

tune <- function(alpha) min(cv.glmnet(x, table$y, alpha = alpha, foldid = folds)$cvm)
# Loads glmnet's code before the clock starts.
invisible(cv.glmnet(x[1:100, 1:2], table$y[1:100]))
seconds <- replicate(as.integer(arguments[2]), system.time(
  errors <<- unlist(parallel::mclapply(1:10 / 10, tune, mc.cores = cores))
)[["elapsed"]])
cat(median(seconds), format(min(errors), digits = 15), "\n")
