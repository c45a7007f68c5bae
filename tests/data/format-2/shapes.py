import lexsweep


@lexsweep.model
def shapes(rng, size: int = 1):
    return {"curve": list(range(size)), "counts": {"cat": size, "dog": 0}, "gained": -size}
