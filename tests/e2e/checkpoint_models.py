"""Random walks that save checkpoints, one for each kind of model."""

from harness import write_file

PYTHON_MODEL = """
import random
import time
import lexsweep

@lexsweep.model
def walk(rng, checkpoint: lexsweep.Checkpoint, seed, steps: int = 10, seconds: float = 0):
    class Walker:
        def __init__(self):
            self.rng, self.path = rng, [0.0]

    random.seed(seed)
    walker = checkpoint.load(Walker())
    while len(walker.path) <= steps:
        time.sleep(seconds)
        walker.path.append(walker.path[-1] + walker.rng.normal() + rng.random() + random.random())
        checkpoint.save(walker)
    return {"position": walker.path}
"""
R_MODEL = """
source(Sys.getenv("LEXSWEEP_R"))
walk <- function(checkpoint, steps = 10L, seconds = 0) {
  path <- checkpoint$load(rnorm(1))
  while (length(path) < steps) {
    Sys.sleep(seconds)
    path <- c(path, rnorm(1))
    checkpoint$save(path)
  }
  list(position = path)
}
lexsweep_model(walk)
"""
COMMAND_MODEL = """
import json, os, time
parameters = [{"name": "steps", "default": 10}, {"name": "seconds", "default": 0.0}]
print(json.dumps({"name": "walk", "parameters": parameters, "checkpoints": True}))
for request in map(json.loads, open(0)):
    paths, parameters = request["checkpoint"], request["parameters"]
    step, value = json.load(open(paths["load"])) if paths["load"] else (0, request["seed"])
    while step < parameters["steps"]:
        time.sleep(parameters["seconds"])
        step, value = step + 1, value * 16807 % 2147483647
        if os.path.exists(paths["due"]):
            with open(paths["save"], "w") as file:
                json.dump([step, value], file)
            os.remove(paths["due"])
    print(json.dumps({"id": request["id"], "measures": {"position": value}}))
"""
MODELS = {
    "compiled": "walk",
    "python": "{python: walk.py}",
    "r": "{command: [Rscript, walk.R]}",
    "command": "{command: [python3, command.py]}",
}


def write_walk_jobs(kind, step_count, extra=""):
    """Writes job.yaml, whose steps take 0.05 s each, and baseline.yaml, whose steps do not wait."""
    write_file(PYTHON_MODEL, "walk.py")
    write_file(R_MODEL, "walk.R")
    write_file(COMMAND_MODEL, "command.py")
    for name, seconds in [("job.yaml", 0.05), ("baseline.yaml", 0)]:
        parameters = f"parameters: {{steps: {step_count}, seconds: {seconds}}}"
        write_file(f"model: {MODELS[kind]}\n{parameters}\n{extra}", name)
