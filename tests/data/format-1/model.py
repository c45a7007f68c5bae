import json
import sys

import helper

print(json.dumps({"name": "old", "measures": ["y"], "parameters": [{"name": "x", "default": 0}]}))
for line in sys.stdin:
    run = json.loads(line)
    y = helper.f(run["seed"], run["parameters"]["x"])
    print(json.dumps({"id": run["id"], "measures": {"y": y}}))
