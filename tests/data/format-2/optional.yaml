model: {python: optional.py}
sweep: {cap: [None, 2]}
