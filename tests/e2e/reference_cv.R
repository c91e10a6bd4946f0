# Prints cv.glmnet's least deviance over ten alphas, with row i in fold i mod 10,
# for the figures in test_models.py.
# Usage: Rscript reference_cv.R FAMILY DATA.csv, where the last column is the target.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[2])
x <- model.matrix(~., table[-ncol(table)])[, -1]
y <- table[[ncol(table)]]
least <- function(alpha) {
  min(cv.glmnet(x, y, family = arguments[1], alpha = alpha, foldid = (seq_along(y) - 1) %% 10 + 1)$cvm)
}
cat(format(min(sapply(1:10 / 10, least)), digits = 10), "\n")
