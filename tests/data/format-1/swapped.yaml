{model: word_learning, seeds: 2, parameters: {learner: frequency, corpus: plain.csv, gold: swapped.txt}}
