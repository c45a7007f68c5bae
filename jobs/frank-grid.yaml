# The 1,400 runs of Frank, Goodman and Tenenbaum (2009), on the corpus that rollins.yaml needs.
model: word_learning
seeds: 5
parameters:
  corpus: corpora/rollins/frank.csv
  gold: corpora/rollins/frank-gold.txt
  learner: batch
  vocabulary_size: 420
sweep:
  alpha: {from: 5, to: 12, step: 1}
  gamma: [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5]
  kappa: [0.005, 0.01, 0.05, 0.1, 0.2]
measures: [precision, recall, f_score, lexicon_size, log_posterior]
