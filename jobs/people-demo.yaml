# Fits learners to SIMULATED participants, not people. The 40 in each condition were drawn from
# fazly's predictions, with meaning_smoothing 0.3 and possible_meanings 12, by:
#   scripts/experiment_design.py jobs/corpora/simulated 2x2 3x3 4x4 2x4 3x4 1x3 --subjects 40 \
#     --learner fazly meaning_smoothing=0.3 possible_meanings=12
model: word_experiments
parameters:
  training: corpora/simulated/training.csv
  tests: corpora/simulated/tests.csv
sweep:
  learner: [frequency, uncfam, fazly, yurovsky_frank, tilles]
  held_out: [0, 1, 2, 3]
search:
  minimize: loss
measures: [loss, held_out_loss, r]
