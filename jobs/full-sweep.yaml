# A cluster-sized study: both experiments crossed with both papers' noise. 1,210,000 runs.
#   lexsweep submit jobs/full-sweep.yaml
model: language_game
seeds: 100
sweep:
  preset: [printed, simulator, calibrated, appearance]
  omega_a: {from: 0, to: 1, step: 0.1}
  p_fbk: {from: 0, to: 1, step: 0.1}
  speech_noise: {from: 0, to: 0.2, step: 0.05}
  object_noise: {from: 0, to: 0.2, step: 0.05}
slurm:
  ntasks: 64
  time: 30m
