def f(seed, x):
    return seed + x
