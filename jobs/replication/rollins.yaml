# The same on real speech, which you supply in ../corpora/rollins/: see docs/corpora.md.
model: word_learning
seeds: {until: decided, from: 101, min: 50, max: 1000}
parameters:
  repetitions: 3
sweep:
  material:
    cases:
      Rollins, Frank's coding:
        {corpus: ../corpora/rollins/frank.csv, gold: ../corpora/rollins/frank-gold.txt}
      Rollins, Stevens's coding:
        {corpus: ../corpora/rollins/stevens.txt, gold: ../corpora/rollins/stevens-gold.txt}
  learner: [incremental, frequency, object_given_word, word_given_object]
  speech_noise: {from: 0, to: 0.2, step: 0.05}
  object_noise: {from: 0, to: 0.2, step: 0.05}
measures: [f_score, best_f_score, f_score_curve]
record: {situation: [619, 680, last]}  # the ends of their first passes
# The claims of Sadeghi, Scheutz and Krause's 2017 slides, paraphrased.
claims:
  W1:
    statement: The incremental learner beats the baselines without noise
    effect: (f_score[learner=incremental] - f_score)[speech_noise=0][object_noise=0]
    at_least: 0.02
    for_all: learner
  W2:
    statement: It beats them at every noise level
    effect: f_score[learner=incremental] - f_score
    at_least: 0.02
    for_all: [learner, speech_noise, object_noise]
  W3:
    statement: It does so when every learner gets its best cut
    effect: best_f_score[learner=incremental] - best_f_score
    at_least: 0.02
    for_all: [learner, speech_noise, object_noise]
  W4:
    statement: Its lead is larger under noise
    effect: >-
      (f_score[learner=incremental] - f_score)[speech_noise=0.2][object_noise=0.2]
      - (f_score[learner=incremental] - f_score)[speech_noise=0][object_noise=0]
    at_least: 0.02
    for_all: learner
  W5:
    statement: That too holds at the best cut
    effect: >-
      (best_f_score[learner=incremental] - best_f_score)[speech_noise=0.2][object_noise=0.2]
      - (best_f_score[learner=incremental] - best_f_score)[speech_noise=0][object_noise=0]
    at_least: 0.02
    for_all: learner
  W6:
    statement: It is robust to noise
    effect: (f_score - f_score[speech_noise=0][object_noise=0])[learner=incremental]
    between: [-0.1, 0.1]
    for_all: [speech_noise, object_noise]
  W7 on Rollins, Frank's coding:
    statement: It stays stable as the corpus is repeated
    effect: (f_score_curve - f_score_curve[situation=619])[learner=incremental]
    at_least: -0.02
    for_all: [speech_noise, object_noise, "material=Rollins, Frank's coding"]
  W7 on Rollins, Stevens's coding:
    statement: It stays stable as the corpus is repeated
    effect: (f_score_curve - f_score_curve[situation=680])[learner=incremental]
    at_least: -0.02
    for_all: [speech_noise, object_noise, "material=Rollins, Stevens's coding"]
