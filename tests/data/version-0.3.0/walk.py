import lexsweep


@lexsweep.model
def walk(rng, step_size: float = 1.0):
    positions = step_size * rng.integers(-1, 2, rng.integers(2, 6)).cumsum()
    return {"position": positions, "visits": {"left": (positions < 0).sum(), "origin": 1}}
