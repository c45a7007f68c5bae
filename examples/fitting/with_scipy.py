from scipy.optimize import minimize_scalar

import lexsweep


def compute_error(noise):  # Fixed seeds make the objective smoother.
    runs = lexsweep.evaluate("language_game", seeds=20, generations=2, speech_noise=noise)
    return (runs["success"][:, -1].mean() - 0.15) ** 2


print(minimize_scalar(compute_error, bounds=(0, 1), method="bounded", options={"xatol": 0.01}).x)
