# Every condition that Divina and Vogt make a claim about, under each preset.
# The claims in analysis/replication refer to these cases by name.
model: language_game
seeds: {from: 101, to: 150}
sweep:
  preset: [printed, simulator, calibrated, appearance]
  condition:
    cases:
      default: {}
      no_cue: {omega_a: 0}
      weak_cue: {omega_a: {from: 0.1, to: 0.4, step: 0.1}}
      strong_cue: {omega_a: {from: 0.5, to: 0.9, step: 0.1}}
      equal_default: {equal_contexts: true}
      equal_no_cue: {equal_contexts: true, omega_a: 0}
      equal_strong_cue: {equal_contexts: true, omega_a: {from: 0.5, to: 0.9, step: 0.1}}
      no_lexicon: {omega_l: 0}
      weak_lexicon: {omega_l: [0.1, 0.25, 0.5, 0.75]}
      ordered_betas: {beta_s: [0.4, 0.8], beta_u: 0.3}
      reversed_betas: {beta_s: 0.1, beta_u: 0.5}
      no_feedback: {p_fbk: 0}
      rare_feedback: {p_fbk: {from: 0.1, to: 0.4, step: 0.1}}
      frequent_feedback: {p_fbk: {from: 0.5, to: 0.9, step: 0.1}}
measures: [accuracy, coherence, effective_words, cue_accuracy]
record: {generation: [1, 5, last]}
