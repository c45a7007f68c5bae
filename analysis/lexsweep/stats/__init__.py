"""Statistics over seeds: summaries, confidence intervals, variance components, Sobol indices."""
