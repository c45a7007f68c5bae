# As many runs as designing and tuning the incremental learner took. See docs/developing.md.
model: word_learning
seeds: {from: 1001, to: 1005}
measures: [f_score]
parameters: {learner: pursuit}
sweep:
  setting:
    sample: sobol
    count: 20000
    parameters:
      learning_rate: {from: 0.001, to: 0.5, scale: log}
      smoothing: {from: 0.00001, to: 0.1, scale: log}
      confidence: {from: 0.3, to: 0.99}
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
