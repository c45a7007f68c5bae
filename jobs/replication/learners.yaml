# The experiment of ../noise.yaml on every tabletop corpus, with other seeds.
model: word_learning
seeds: {until: decided, from: 101, min: 50, max: 1000}
parameters:
  repetitions: 3
sweep:
  material:
    cases:
      3 objects, reconstructed: {corpus: ../corpora/tabletop.csv, gold: ../corpora/tabletop-gold.txt}
      3 objects, 30% function words:
        {corpus: ../corpora/tabletops/3-30.csv, gold: ../corpora/tabletops/3-gold.txt}
      3 objects, 50% function words:
        {corpus: ../corpora/tabletops/3-50.csv, gold: ../corpora/tabletops/3-gold.txt}
      3 objects, 70% function words:
        {corpus: ../corpora/tabletops/3-70.csv, gold: ../corpora/tabletops/3-gold.txt}
      6 objects, 30% function words:
        {corpus: ../corpora/tabletops/6-30.csv, gold: ../corpora/tabletops/6-gold.txt}
      6 objects, 50% function words:
        {corpus: ../corpora/tabletops/6-50.csv, gold: ../corpora/tabletops/6-gold.txt}
      6 objects, 70% function words:
        {corpus: ../corpora/tabletops/6-70.csv, gold: ../corpora/tabletops/6-gold.txt}
      9 objects, 30% function words:
        {corpus: ../corpora/tabletops/9-30.csv, gold: ../corpora/tabletops/9-gold.txt}
      9 objects, 50% function words:
        {corpus: ../corpora/tabletops/9-50.csv, gold: ../corpora/tabletops/9-gold.txt}
      9 objects, 70% function words:
        {corpus: ../corpora/tabletops/9-70.csv, gold: ../corpora/tabletops/9-gold.txt}
      12 objects, 30% function words:
        {corpus: ../corpora/tabletops/12-30.csv, gold: ../corpora/tabletops/12-gold.txt}
      12 objects, 50% function words:
        {corpus: ../corpora/tabletops/12-50.csv, gold: ../corpora/tabletops/12-gold.txt}
      12 objects, 70% function words:
        {corpus: ../corpora/tabletops/12-70.csv, gold: ../corpora/tabletops/12-gold.txt}
  learner: [incremental, frequency, object_given_word, word_given_object]
  speech_noise: {from: 0, to: 0.2, step: 0.05}
  object_noise: {from: 0, to: 0.2, step: 0.05}
measures: [f_score, best_f_score, f_score_curve]
record: {situation: [33, last]}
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
  W7:
    statement: It stays stable as the corpus is repeated
    effect: (f_score_curve - f_score_curve[situation=33])[learner=incremental]
    at_least: -0.02
    for_all: [speech_noise, object_noise]
