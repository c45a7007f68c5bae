model: word_learning
seeds: {precision: {f_score: 0.05}, max: 256}
parameters: {corpus: plain.csv, gold: gold.txt, repetitions: 3, learner: pursuit}
sweep: {speech_noise: [0, 0.3]}
derived:
  lowest: min(f_score_curve)
measures: [f_score]
