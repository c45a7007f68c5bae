model: word_learning
seeds: 2
parameters: {corpus: plain.csv, gold: gold.txt, repetitions: 3, learner: pursuit}
search: {maximize: f_score, parameters: {speech_noise: {from: 0, to: 1}}, evaluations: 12}
measures: [f_score]
