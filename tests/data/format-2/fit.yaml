model: bowl
seeds: 2
sweep: {noise: [0, 0.05]}
derived: {shifted: 4 * (x - 1.5) ^ 2 + loss}
measures: [loss]
search: {minimize: shifted, evaluations: 500}
