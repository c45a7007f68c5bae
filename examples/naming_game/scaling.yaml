# The time to consensus grows as about agents^1.5.
model: naming_game
seeds: 20
sweep:
  agents: {from: 1000, to: 16000, count: 5, scale: log}
