# The same fit as people.yaml, for the learners that make random choices. They are far slower, so
# `evaluations` stops these fits before they converge.
model: word_experiments
parameters:
  training: corpora/experiments/training.csv
  tests: corpora/experiments/tests.csv
sweep:
  variant:
    cases:
      # The slower a learner, the fewer its participants. The figures score all with 1,000.
      propose_but_verify: {learner: propose_but_verify, participants: 200}
      guess_and_test: {learner: guess_and_test, participants: 200}
      pursuit: {learner: pursuit, participants: 200}
      uncfam_sampling: {learner: uncfam, familiarity_weight: 1, samples: 1, participants: 100}
      incremental: {learner: incremental, alpha: 7, participants: 20}
      batch: {learner: batch, alpha: 7, search_steps: 10, participants: 6}
  held_out: [0, 1, 2, 3, 4]
search:
  minimize: loss
  evaluations: 400
measures: [loss, held_out_loss, r]
