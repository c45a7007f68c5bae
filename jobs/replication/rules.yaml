# All 64 combinations of the six disputed rules, with and without location. Each axis starts with
# the rule as printed. One value stands for each range of conditions in readings.yaml.
model: language_game
seeds: {from: 101, to: 120}
sweep:
  features: [all, appearance]
  production: [meaning_given_word, word_given_meaning]
  inhibition: [both, synonyms]
  correction: [adopt, reward]
  prototypes: [fixed, running_mean]
  speaker_adapts: [topic, all]
  omega_p: [1, 0]
  condition:
    cases:
      default: {}
      no_cue: {omega_a: 0}
      strong_cue: {omega_a: 0.7}
      equal_default: {equal_contexts: true}
      no_lexicon: {omega_l: 0}
      weak_lexicon: {omega_l: 0.5}
      ordered_betas: {beta_s: 0.4, beta_u: 0.3}
      reversed_betas: {beta_s: 0.1, beta_u: 0.5}
      no_feedback: {p_fbk: 0}
      rare_feedback: {p_fbk: 0.2}
measures: [accuracy, coherence, cue_accuracy]
record: {generation: [1, 5, last]}
claims:
  A1:
    statement: Coherence ends between 0.70 and 0.75
    effect: coherence
    between: [0.70, 0.75]
    for_all: condition=no_cue,strong_cue,default
  A2:
    statement: Without cues, accuracy is among the highest
    effect: accuracy[condition=no_cue] - accuracy
    at_least: -0.02
    for_all: condition=strong_cue,default
  A3:
    statement: Stronger cues lower accuracy
    effect: accuracy[condition=no_cue] - accuracy[condition=strong_cue]
    at_least: 0.02
  A4:
    statement: That loss shows mostly after generation 5
    effect: >-
      (accuracy - accuracy[generation=5])[condition=no_cue]
      - (accuracy - accuracy[generation=5])[condition=strong_cue]
    at_least: 0.01
  A5:
    statement: Accuracy recovers at full cue weight
    effect: accuracy[condition=default] - accuracy[condition=strong_cue]
    at_least: 0.02
  A6:
    statement: Coherence has a similar dip
    effect: coherence - coherence[condition=strong_cue]
    at_least: 0.01
    for_all: condition=no_cue,default
  A7:
    statement: Coherence varies less than accuracy
    effect: >-
      sqrt(3 / 2 * ((accuracy - accuracy[condition=no_cue,strong_cue,default])^2)
        [condition=no_cue,strong_cue,default])
      - sqrt(3 / 2 * ((coherence - coherence[condition=no_cue,strong_cue,default])^2)
        [condition=no_cue,strong_cue,default])
    at_least: 0
  A8:
    statement: The model is robust to the cue weight
    effect: accuracy - accuracy[condition=default]
    between: [-0.1, 0.1]
    for_all: condition=no_cue,strong_cue
  E1:
    statement: Equal contexts give similar results
    effect:
      - accuracy[condition=equal_default] - accuracy[condition=default]
      - coherence[condition=equal_default] - coherence[condition=default]
    between: [-0.05, 0.05]
  L1:
    statement: Any lexicon weight above 0 gives similar results
    effect:
      - accuracy - accuracy[condition=default]
      - coherence - coherence[condition=default]
    between: [-0.05, 0.05]
    for_all: condition=weak_lexicon
  L2:
    statement: A lexicon weight of 0 is considerably worse
    effect: accuracy[condition=default] - accuracy[condition=no_lexicon]
    at_least: 0.05
  B1:
    statement: Results are good whenever beta_s is above beta_u
    effect: accuracy - accuracy[condition=default]
    between: [-0.1, 0.1]
    for_all: condition=ordered_betas
  B2:
    statement: Results are worse otherwise (implied)
    effect: accuracy[condition=default] - accuracy[condition=reversed_betas]
    at_least: 0.02
  F1:
    statement: Without feedback, accuracy still grows
    effect: (accuracy - accuracy[generation=1])[condition=no_feedback]
    at_least: 0.05
  F2:
    statement: Without feedback, a language develops
    effect: (accuracy - cue_accuracy)[condition=no_feedback]
    at_least: 0.02
  F3:
    statement: Feedback speeds up learning
    effect: (accuracy[condition=default] - accuracy[condition=no_feedback])[generation=5]
    at_least: 0.02
  F4:
    statement: Without feedback, accuracy is among the lowest
    effect: accuracy - accuracy[condition=no_feedback]
    at_least: -0.02
    for_all: condition=rare_feedback,default
  F5:
    statement: Without feedback, coherence is among the highest
    effect: coherence[condition=no_feedback] - coherence
    at_least: -0.02
    for_all: condition=rare_feedback,default
  F6:
    statement: More feedback raises accuracy
    effect: accuracy[condition=default] - accuracy[condition=rare_feedback]
    at_least: 0.02
  F7:
    statement: Frequent feedback raises coherence
    effect: coherence[condition=default] - coherence[condition=rare_feedback]
    at_least: 0.02
  F8:
    statement: Rare feedback gives less coherence than none
    effect: coherence[condition=no_feedback] - coherence[condition=rare_feedback]
    at_least: 0.02
  F9:
    statement: The model is robust to the amount of feedback
    effect: accuracy - accuracy[condition=default]
    between: [-0.1, 0.1]
    for_all: condition=no_feedback,rare_feedback
