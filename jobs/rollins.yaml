# Every learner on mother-infant play from the Rollins corpus, which you supply: put the files in
# corpora/rollins/, or use --set corpus=FILE --set gold=FILE. See docs/corpora.md.
model: word_learning
seeds: 10
parameters:
  corpus: corpora/rollins/frank.csv
  gold: corpora/rollins/frank-gold.txt
sweep:
  learner: [incremental, batch, frequency, object_given_word, word_given_object, pursuit]
