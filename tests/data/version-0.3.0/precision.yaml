model: word_learning
seeds: {precision: {f_score: 0.1}, max: 100}
parameters: {corpus: plain.csv, gold: gold.txt, repetitions: 3, learner: pursuit}
sweep: {speech_noise: [0, 0.3]}
measures: [f_score]
