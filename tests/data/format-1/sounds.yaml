{model: word_learning, seeds: 2, parameters: {learner: frequency, corpus: sounds.csv}}
