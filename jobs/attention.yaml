# Divina and Vogt's first experiment (their Fig. 2): the weight of the attention cues.
model: language_game
seeds: 10
sweep:
  preset: [printed, simulator, calibrated, appearance]
  omega_a: {from: 0, to: 1, step: 0.1}
