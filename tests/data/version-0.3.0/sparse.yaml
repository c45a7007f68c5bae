model: word_learning
seeds: 1
parameters: {corpus: plain.csv, gold: gold.txt, repetitions: 3, learner: pursuit, speech_noise: 0}
sweep: {object_noise: {from: 0, to: 0.95, step: 0.005}}
measures: [f_score, f_score_curve]
