model: word_learning
seeds: 2
parameters: {corpus: plain.csv, gold: gold.txt, repetitions: 1000, speech_noise: 0.2}
sweep: {learner: [pursuit]}
derived: {learnt: f_score > 0.5}
search: {maximize: f_score, evaluations: 150}
