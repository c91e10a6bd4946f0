# Saves a public data set from an R package as a table of numbers, with the target last.
# Usage: Rscript real_sets.R NAME FILE. docs/performance.md credits the sources.
fetch <- function(package, name) {
  store <- new.env()
  utils::data(list = name, package = package, envir = store)
  store[[name]]
}

# A text column gets an indicator for each level but its first, as bezmap gives it.
indicators <- function(column) {
  if (is.numeric(column)) return(column)
  text <- as.character(column)
  1 * outer(text, sort(unique(text))[-1], "==")
}

from_frame <- function(frame, target, without = NULL) {
  kept <- as.list(frame)[!names(frame) %in% c(target, without)]
  list(x = do.call(cbind, lapply(kept, indicators)), y = frame[[target]])
}

several <- function(frame, targets, without = NULL) {
  frame <- na.omit(as.data.frame(frame))
  list(x = from_frame(frame, targets[1], c(targets, without))$x, y = data.matrix(frame[targets]))
}

deaths <- function(frame, without) {
  several(transform(frame, status = 1 * (status == 2)), c("time", "status"), without)
}

arguments <- commandArgs(trailingOnly = TRUE)
set <- switch(arguments[1],
  gasoline = from_frame(fetch("pls", "gasoline"), "octane"),
  permeability = from_frame(fetch("modeldata", "permeability_qsar"), "permeability"),
  bardet = fetch("gglasso", "bardet"),
  chicago = from_frame(fetch("modeldata", "Chicago"), "ridership", "date"),
  ames = within(from_frame(fetch("modeldata", "ames"), "Sale_Price"), y <- log(y)),
  prostate = fetch("sda", "singh2002"),
  spam = from_frame(fetch("kernlab", "spam"), "type"),
  sonar = from_frame(fetch("mlbench", "Sonar"), "Class"),
  bikeshare = from_frame(fetch("ISLR2", "Bikeshare"), "bikers", c("casual", "registered")),
  meats = from_frame(fetch("modeldata", "meats"), "fat", c("water", "protein")),
  musk = from_frame(fetch("kernlab", "musk"), "Class"),
  credit = from_frame(na.omit(fetch("modeldata", "credit_data")), "Status"),
  attrition = from_frame(fetch("modeldata", "attrition"), "Attrition"),
  churn = from_frame(fetch("modeldata", "mlc_churn"), "number_customer_service_calls", "state"),
  quine = with(fetch("MASS", "quine"), list(x = model.matrix(~ Eth * Sex * Age * Lrn)[, -1], y = Days)),
  splice = within(from_frame(fetch("mlbench", "DNA"), "Class"), y <- as.integer(y)),
  glass = within(from_frame(MASS::fgl, "type"), y <- as.integer(y)),
  khan = with(fetch("ISLR2", "Khan"), list(x = rbind(xtrain, xtest), y = c(ytrain, ytest))),
  cereal = several(MASS::UScereal, c("calories", "protein", "fat"), c("mfr", "shelf", "vitamins")),
  states = several(state.x77, c("Life Exp", "Murder")),
  lung = deaths(survival::lung, "inst"),
  pbc = deaths(survival::pbc, "id"),
  dna = within(from_frame(fetch("mlbench", "DNA"), "Class"), y <- 1 * (y == "n"))
)
utils::write.table(cbind(set$x, indicators(set$y)), arguments[2],
  sep = ",", row.names = FALSE, col.names = FALSE)
