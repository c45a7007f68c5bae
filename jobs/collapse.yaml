# At what rate of feedback have half the seeds collapsed to one word by generation 15?
model: language_game
seeds: 20
parameters:
  preset: calibrated
derived:
  collapsed: effective_words < 2
search:
  solve: {collapsed: 0.5}
  parameters: {p_fbk: {from: 0, to: 1}}
measures: [coherence]
record: {generation: [last]}
