# The search behind the incremental learner's defaults. See docs/developing.md.
model: word_learning
seeds: {from: 1001, to: 1005}
measures: [f_score]
sweep:
  setting:
    sample: sobol
    count: 512
    parameters:
      word_charge: {from: 2, to: 4.6}
      object_charge: {from: 0.3, to: 0.8}
      unheard_words: {from: 150, to: 500}
      margin: {from: 0.02, to: 0.5, scale: log}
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
