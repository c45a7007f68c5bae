# Divina and Vogt's second experiment (their Fig. 3): the chance of corrective feedback.
model: language_game
seeds: 10
sweep:
  preset: [printed, simulator, calibrated, appearance]
  p_fbk: {from: 0, to: 1, step: 0.1}
