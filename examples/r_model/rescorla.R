# Rescorla-Wagner learning of one word, whose object is in view with some chance.
source(Sys.getenv("LEXSWEEP_R"))

rescorla <- function(trials = 20L, rate = 0.1) {
  in_view <- runif(trials) < 0.8
  learn <- function(strength, seen) strength + rate * (seen - strength)
  list(strength = Reduce(learn, in_view, 0, accumulate = TRUE)[-1])
}

lexsweep_model(rescorla, step = "trial", series = "strength")
