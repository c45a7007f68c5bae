# Every learner on the corpora used for tuning, and on new ones. See docs/word-learning.md.
model: word_learning
seeds: 10
measures: [f_score, best_f_score, memory_size]
sweep:
  contender:
    cases:
      incremental: {}
      incremental_word_counts_only: {counts: words}
      incremental_without_counts: {counts: none}
      pursuit: {learner: pursuit}
      pursuit_tuned_for_rollins:
        {learner: pursuit, learning_rate: 0.0238, smoothing: 0.00282, confidence: 0.625}
      pursuit_tuned_for_all:
        {learner: pursuit, learning_rate: 0.00129, smoothing: 0.000037, confidence: 0.779}
      batch: {learner: batch}
      frequency: {learner: frequency}
      object_given_word: {learner: object_given_word}
      word_given_object: {learner: word_given_object}
  material:
    cases:
      frank: {corpus: ../corpora/rollins/frank.csv, gold: ../corpora/rollins/frank-gold.txt}
      stevens: {corpus: ../corpora/rollins/stevens.txt, gold: ../corpora/rollins/stevens-gold.txt}
      frank_shuffled:
        {corpus: ../corpora/rollins/frank.csv, gold: ../corpora/rollins/frank-gold.txt, shuffle: true}
      stevens_shuffled:
        corpus: ../corpora/rollins/stevens.txt
        gold: ../corpora/rollins/stevens-gold.txt
        shuffle: true
      zipf_3:
        {corpus: ../corpora/zipf/objects-3.csv, gold: ../corpora/zipf/objects-3-gold.txt}
      zipf_10:
        {corpus: ../corpora/zipf/objects-10.csv, gold: ../corpora/zipf/objects-10-gold.txt}
      zipf_100:
        {corpus: ../corpora/zipf/objects-100.csv, gold: ../corpora/zipf/objects-100-gold.txt}
      zipf_1000:
        corpus: ../corpora/zipf/objects-1000.csv
        gold: ../corpora/zipf/objects-1000-gold.txt
        search_steps: 2   # the default search takes minutes a run here
