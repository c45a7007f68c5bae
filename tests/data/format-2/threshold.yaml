model: bowl
seeds: 2
sweep: {noise: [0, 0.2]}
bounds: {level: [-1, 2]}
measures: [level]
search: {solve: {level: 0.37}, parameters: [x], evaluations: 20}
