# The second experiment's final coherence, to within 0.005 at every rate of feedback.
model: language_game
seeds: {precision: {coherence: 0.005}}
parameters:
  preset: calibrated
sweep:
  p_fbk: {from: 0, to: 1, step: 0.1}
measures: [coherence]
record: {generation: [last]}
