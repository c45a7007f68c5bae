# The language game under the noise of Sadeghi, Scheutz and Krause, which neither paper ran.
model: language_game
seeds: {from: 101, to: 150}
sweep:
  preset: [printed, simulator, calibrated, appearance]
  speech_noise: {from: 0, to: 0.2, step: 0.1}
  object_noise: {from: 0, to: 0.2, step: 0.1}
measures: [accuracy, coherence, effective_words]
record: {generation: [last]}
