# The noise experiment of Sadeghi, Scheutz and Krause (2017). Their corpus is unpublished, so this
# is a generated one, hard enough to tell the learners apart. The incremental learner is a
# reconstruction: see docs/learners.md.
model: word_learning
seeds: 10
parameters:
  corpus: corpora/tabletops/9-50.csv
  gold: corpora/tabletops/9-gold.txt
  repetitions: 3
sweep:
  learner: [incremental, frequency, object_given_word, word_given_object]
  speech_noise: {from: 0, to: 0.2, step: 0.05}
  object_noise: {from: 0, to: 0.2, step: 0.05}
