model: {command: [Rscript, rescorla.R]}
seeds: 50
sweep:
  rate: [0.1, 0.3]
