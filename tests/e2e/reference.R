# Writes reference.json: what glmnet and gglasso answer on the test data.
# Usage, from the project's root, with BEZMAP_REFERENCE_DATA set:
#   Rscript tests/e2e/reference.R > tests/e2e/reference.json
suppressMessages({
  library(glmnet)
  library(gglasso)
})
epsilon <- 1e-6
folder <- Sys.getenv("BEZMAP_REFERENCE_DATA")
spread <- function(v) sqrt(mean((v - mean(v))^2))
numbers <- function(v) paste0("[", paste(sprintf("%.12g", v), collapse = ", "), "]")
entries <- function(name, items) {
  sprintf('"%s": [\n  %s\n]', name, paste(items, collapse = ",\n  "))
}
model <- function(lambda, alpha, coefficients) {
  sprintf('{"lambda": %g, "alpha": %g, "model": %s}', lambda, alpha, numbers(coefficients))
}

# bezmap's epsilon term, as more ridge in the units of lambda.
ridge_of <- function(lambda, alpha, y) lambda * (1 - alpha) + epsilon * spread(y)

elastic_net <- function(name, table, lambdas) {
  x <- as.matrix(table[-ncol(table)])
  y <- table[[ncol(table)]]
  grid <- expand.grid(lambda = lambdas, alpha = c(0, 0.5, 1))
  models <- Map(function(lambda, alpha) {
    total <- lambda * alpha + ridge_of(lambda, alpha, y)
    fit <- glmnet(x, y, alpha = lambda * alpha / total, lambda = total,
                  control = list(thresh = 1e-22, maxit = 1e8))
    model(lambda, alpha, as.numeric(coef(fit)))
  }, grid$lambda, grid$alpha)
  choices <- lapply(c(0.1, 0.5, 1), function(alpha) {
    fit <- cv.glmnet(x, y, alpha = alpha, foldid = (seq_along(y) - 1) %% 10 + 1)
    sprintf('{"alpha": %g, "lambda_1se": %.12g, "step": %.12g}',
            alpha, fit$lambda.1se, fit$lambda[1] / fit$lambda[2])
  })
  c(entries(name, models), entries(paste0(name, " 1se"), choices))
}

# gglasso has no ridge term, so rows are added that amount to one.
group_lasso <- function(name, table, groups, lambdas) {
  y <- table[[1]]
  x <- as.matrix(table[-1])
  n <- nrow(x)
  p <- ncol(x)
  scales <- apply(x, 2, spread)
  grid <- expand.grid(lambda = lambdas, alpha = c(0.3, 1))
  entries(name, Map(function(lambda, alpha) {
    ridge <- ridge_of(lambda, alpha, y) / spread(y)
    fit <- gglasso(rbind(scale(x, scale = scales), sqrt(n * ridge) * diag(p)),
                   c(y - mean(y), rep(0, p)), group = groups, intercept = FALSE,
                   lambda = lambda * alpha * n / (n + p), eps = 1e-20, maxit = 1e9)
    beta <- as.numeric(fit$beta) / scales
    model(lambda, alpha, c(mean(y) - sum(beta * colMeans(x)), beta))
  }, grid$lambda, grid$alpha))
}

wine <- read.csv(file.path(folder, "wine-quality/winequality-red.csv"), sep = ";")
birthwt <- read.csv(file.path(folder, "birthwt/Birthwt6.csv"))
cat("{\n", paste(c(
  elastic_net("diabetes", read.csv("examples/diabetes.csv"), c(0.05, 1, 20)),
  elastic_net("wine", wine, c(0.001, 0.05, 0.3)),
  group_lasso("birthwt", birthwt, c(1, 1, 1, 2, 2, 2), c(0.005, 0.04, 0.09))
), collapse = ",\n"), "\n}\n", sep = "")
