import optuna

import lexsweep


def compute_error(trial):
    noise = trial.suggest_float("speech_noise", 0, 1)
    runs = lexsweep.evaluate("language_game", seeds=20, generations=2, speech_noise=noise)
    return (runs["success"][:, -1].mean() - 0.15) ** 2


study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=1))
study.optimize(compute_error, n_trials=25)
print(study.best_params["speech_noise"])
