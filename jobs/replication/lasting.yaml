# Sixteen times as long as the paper's runs: which languages last?
model: language_game
seeds: {from: 101, to: 120}
parameters:
  generations: 240
sweep:
  preset: [printed, simulator, calibrated, appearance]
  p_fbk: [1, 0.5, 0]
measures: [coherence, accuracy, effective_words]
derived:
  collapse: first(effective_words < 2)
