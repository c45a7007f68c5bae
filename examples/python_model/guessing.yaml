model: {python: guessing.py}
seeds: 1000
sweep:
  objects: [2, 4, 8]
