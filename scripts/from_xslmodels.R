# Writes training.csv and tests.csv from a list of XSLmodels data sets.
# Usage: Rscript from_xslmodels.R xsl_datasets.rda DIRECTORY [FOLDS]
arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) < 2) stop("usage: Rscript from_xslmodels.R FILE.rda DIRECTORY [FOLDS]")
datasets <- get(load(arguments[1])[1])
fold_count <- if (length(arguments) > 2) as.integer(arguments[3]) else 4

join_with_spaces <- function(lists) vapply(lists, function(items) paste(items[!is.na(items)], collapse = " "), "")
training <- lapply(datasets, function(dataset) {
  data.frame(condition = dataset$label, trial = seq_along(dataset$train$words),
             utterance = join_with_spaces(dataset$train$words),
             scene = join_with_spaces(dataset$train$objects))
})

# Conditions with the same trials share a fold, so that none is predicted from a duplicate.
trials <- vapply(training, function(table) paste(table$utterance, table$scene, collapse = ";"), "")
fold_indices <- (match(trials, unique(trials)) - 1) %% fold_count + 1

# In the package, word 7 names object 7 unless test$correct gives the targets. Accuracies
# follow the order of the tested words.
tests <- lapply(seq_along(datasets), function(index) {
  dataset <- datasets[[index]]
  has_choices <- length(dataset$test$words) > 0
  words <- if (has_choices) unlist(dataset$test$words) else
    sort(unique(unlist(dataset$train$words)))
  if (length(words) != length(dataset$accuracy)) {
    stop("condition ", dataset$label, " has ", length(words), " words but ",
         length(dataset$accuracy), " accuracies")
  }
  data.frame(condition = dataset$label, word = words,
             target = if (length(dataset$test$correct) > 0) unlist(dataset$test$correct) else words,
             choices = if (has_choices) join_with_spaces(dataset$test$objects) else "",
             accuracy = dataset$accuracy, subjects = dataset$n_subj, fold = fold_indices[index])
})

dir.create(arguments[2], showWarnings = FALSE, recursive = TRUE)
write.csv(do.call(rbind, training), file.path(arguments[2], "training.csv"), row.names = FALSE)
write.csv(do.call(rbind, tests), file.path(arguments[2], "tests.csv"), row.names = FALSE)
