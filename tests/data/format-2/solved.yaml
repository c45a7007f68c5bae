model: word_learning
seeds: 4
parameters: {corpus: plain.csv, gold: gold.txt, repetitions: 3, learner: pursuit}
derived:
  peak: max(f_score_curve)
  capped: min(lexicon_size, 1,500)
search: {solve: {f_score: 0.5}, parameters: {speech_noise: {from: 0, to: 1}}, evaluations: 12}
measures: [f_score]
