{model: {command: [python3, -B, model.py]}, seeds: 2, sweep: {x: [0, 1, 2, 3]}}
