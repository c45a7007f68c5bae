# The search behind the baselines' default threshold. See docs/developing.md.
model: word_learning
seeds: {from: 1001, to: 1005}
measures: [f_score]
sweep:
  learner: [frequency, object_given_word, word_given_object]
  threshold: {from: 0.01, to: 0.99, step: 0.01}
  material:
    cases:
      frank: {corpus: ../corpora/rollins/frank.csv, gold: ../corpora/rollins/frank-gold.txt}
      stevens: {corpus: ../corpora/rollins/stevens.txt, gold: ../corpora/rollins/stevens-gold.txt}
      zipf: {corpus: ../corpora/zipf/tuning.csv, gold: ../corpora/zipf/tuning-gold.txt}
      tabletop:
        corpus: ../corpora/tabletop.csv
        gold: ../corpora/tabletop-gold.txt
        repetitions: 3
        speech_noise: 0.15
        object_noise: 0.15
