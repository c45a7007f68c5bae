# The question that Divina and Vogt leave open: feedback at every cue weight.
model: language_game
seeds: {from: 101, to: 150}
sweep:
  preset: [printed, simulator, calibrated, appearance]
  omega_a: {from: 0, to: 1, step: 0.25}
  p_fbk: {from: 0, to: 1, step: 0.25}
measures: [accuracy, coherence, effective_words]
record: {generation: [last]}
