model: {python: shapes.py}
seeds: 2
sweep: {size: [1, 3]}
