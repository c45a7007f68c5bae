# Three ways to learn what a word means. The test gives no cues, so it shows what the words convey.
model: language_game
seeds: 10
parameters:
  preset: appearance
  test_cues: false
sweep:
  game:
    cases:
      observational: {p_joint_attention: 1, p_fbk: 0}  # the hearer is shown the topic
      guessing: {omega_p: 0}                           # it guesses, and learns from feedback alone
      cross_situational: {p_fbk: 0}                    # it only counts what is in view
  equal_contexts: [false, true]
measures: [accuracy, coherence, effective_words]
