model: {python: walk.py}
seeds: 3
sweep: {step_size: [0.0001, 100000]}
