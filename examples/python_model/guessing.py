import lexsweep


@lexsweep.model(
    step="exposure",
    help={"objects": "Objects in a scene", "exposures": "Scenes until the guess is right"},
)
def guessing(rng, objects: int = 4):
    """A learner that keeps one guess at a word's meaning until a scene rules it out."""
    guess, was_retained = -1, []
    while guess != 0:  # Object 0 is the meaning, and is in every scene.
        scene = [0, *(1 + rng.choice(99, objects - 1, replace=False))]
        was_retained.append(guess in scene)
        guess = guess if was_retained[-1] else rng.choice(scene)
    return {"exposures": len(was_retained), "kept_guess": was_retained}
