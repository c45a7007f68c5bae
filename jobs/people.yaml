# Fits each deterministic learner to people's answers, on all conditions and then without each fold.
# You supply the data in corpora/experiments/: see docs/fitting-people.md.
model: word_experiments
parameters:
  training: corpora/experiments/training.csv
  tests: corpora/experiments/tests.csv
sweep:
  variant:
    cases:
      frequency: {learner: frequency}
      object_given_word: {learner: object_given_word}
      word_given_object: {learner: word_given_object}
      rescorla_wagner: {learner: rescorla_wagner}
      bayesian_decay: {learner: bayesian_decay}
      tilles: {learner: tilles}
      fazly: {learner: fazly}
      yurovsky_frank: {learner: yurovsky_frank}
      eliminative: {learner: eliminative}
      uncfam: {learner: uncfam, familiarity_weight: 1}
      uncfam_gamma: {learner: uncfam}
      strength: {learner: uncfam, familiarity_weight: 1, uncertainty_weight: 0}
      uncertainty: {learner: uncfam, familiarity_weight: 0}
      novelty: {learner: uncfam, familiarity_weight: 1, uncertainty: novelty}
  held_out: [0, 1, 2, 3, 4]
search:
  minimize: loss
measures: [loss, held_out_loss, r]
