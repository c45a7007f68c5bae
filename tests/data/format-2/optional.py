import lexsweep


@lexsweep.model
def optional(rng, cap: float | None = None):
    return {"y": 5 if cap is None else cap}
