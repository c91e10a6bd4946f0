# Saves public data sets for many classes, many responses and survival, each with
# glmnet's answers. families/README.md credits the sources.
# Usage: Rscript reference_families.R FOLDER NAME...
suppressMessages(library(glmnet))
fetch <- function(package, name, file = name) {
  store <- new.env()
  utils::data(list = file, package = package, envir = store)
  store[[name]]
}
classes <- function(x, y) list(family = "multinomial", x = x, y = data.frame(y = paste0("c", y)))
responses <- function(x, y) list(family = "mgaussian", x = x, y = as.data.frame(unclass(y)))
survival <- function(frame, event, without) {
  frame <- na.omit(frame)
  list(family = "cox", x = frame[!names(frame) %in% c("time", "status", "sex", without)],
    y = data.frame(time = frame$time, event = 1 * (frame$status == event), sex = frame$sex))
}
load_set <- function(name) switch(name,
  glass = with(list(d = MASS::fgl), classes(d[, 1:9], as.integer(d$type))),
  dna = with(list(d = fetch("mlbench", "DNA")), classes(data.matrix(d[, 1:180]) - 1, d$Class)),
  iris = classes(iris[, 1:4], iris$Species),
  khan = with(fetch("ISLR2", "Khan"), classes(rbind(xtrain, xtest), c(ytrain, ytest))),
  cereal = with(list(d = MASS::UScereal), responses(d[, 5:9], d[, 2:4])),
  states = responses(state.x77[, c(1:3, 6:8)], data.frame(life = state.x77[, 4], murder = state.x77[, 5])),
  lung = survival(survival::lung, 2, "inst"),
  pbc = survival(survival::pbc, 2, "id"))

target <- function(set, strata = FALSE) switch(set$family,
  multinomial = factor(set$y$y),
  mgaussian = as.matrix(set$y),
  cox = with(set$y, if (strata) stratifySurv(survival::Surv(time, event), sex) else survival::Surv(time, event)))

# glmnet needs a path down to the strength that is asked for.
answer <- function(set, alpha, share, flags = "", strata = FALSE, ...) {
  fit <- function(...) glmnet(set$x, target(set, strata), family = set$family, ...)
  lambda <- signif(share * fit(alpha = 1, nlambda = 5, lambda.min.ratio = 0.5, ...)$lambda[1] / max(alpha, 0.05), 4)
  # Nearly separable classes feel the ridge of 1e-6 that every problem has in bezmap.
  shares <- if (set$family == "multinomial") prop.table(table(set$y$y)) else 0
  total <- lambda + 1e-6 * mean(shares * (1 - shares))
  path <- suppressWarnings(fit(alpha = alpha * lambda / total, lambda = total * 2^(4:0), ...,
    control = list(thresh = 1e-20, maxit = 1e7, fdev = 0, devmax = 1, epsnr = 1e-14, mxitnr = 1000)))
  stopifnot(length(path$lambda) == 5)
  beta <- if (is.list(path$beta)) path$beta else list(path$beta)
  values <- t(sapply(beta, function(own) own[, 5]))
  paste(flags, lambda, alpha, paste(sprintf("%.10g", values), collapse = " "), sep = ",")
}

arguments <- commandArgs(trailingOnly = TRUE)
for (name in arguments[-1]) {
  set <- load_set(name)
  set$x <- signif(data.matrix(set$x), 6)
  colnames(set$x) <- paste0("x", seq_len(ncol(set$x)))
  set.seed(0)
  fold <- integer(nrow(set$x))
  fold[order(if (set$family == "multinomial") set$y$y else fold, runif(length(fold)))] <- (seq_along(fold) - 1) %% 10
  write.csv(cbind(set$x, set$y, fold), gzfile(file.path(arguments[1], paste0(name, ".csv.gz"))),
    row.names = FALSE, quote = FALSE)
  variants <- switch(set$family,
    multinomial = list(list(), list(flags = "--penalty=group-lasso", type.multinomial = "grouped")),
    mgaussian = list(list()),
    cox = list(list(flags = "--exclude=sex", cox.ties = "breslow"),
      list(flags = "--exclude=sex --ties=efron", cox.ties = "efron"),
      list(flags = "--strata-column=sex --ties=efron", strata = TRUE, cox.ties = "efron")))
  lines <- "flags,lambda,alpha,coefficients"
  for (variant in variants) for (alpha in c(0, 0.5, 1))
    lines <- c(lines, do.call(answer, c(list(set, alpha, 0.1), variant)))
  ties <- if (set$family == "cox") list(cox.ties = "breslow")
  least <- min(unlist(parallel::mclapply(1:10 / 10, function(alpha) suppressWarnings(do.call(cv.glmnet,
    c(list(set$x, target(set), family = set$family, alpha = alpha, foldid = fold + 1), ties)))$cvm)))
  writeLines(c(sprintf("%.10g", least), lines), file.path(arguments[1], paste0(name, ".txt")))
}
