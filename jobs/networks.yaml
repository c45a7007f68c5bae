# Does a closed population agree on one language, or split into dialects?
model: language_game
seeds: 10
parameters:
  preset: appearance
  population: 40
  turnover: 0
  generations: 30
sweep:
  structure:
    cases:
      complete: {}
      ring: {network: small_world, rewiring: 0}
      small_world: {network: small_world, rewiring: 0.2}
      scale_free: {network: scale_free}
measures: [accuracy, coherence, success, effective_words]
