"""explainerdashboard's forest demo, on loopback. Runs in the peers' environment.

peer_dashboard.py CASES.npz [SAVED]: with SAVED, the explainer is loaded from that file, or saved there if it is absent.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import waitress
from explainerdashboard import ClassifierExplainer, ExplainerDashboard
from sklearn.ensemble import RandomForestClassifier

saved = Path(sys.argv[2]) if len(sys.argv) > 2 else None
if saved and saved.exists():
    explainer = ClassifierExplainer.from_file(saved)
else:
    cases = np.load(sys.argv[1])
    names = [f"Case {number + 1}" for number in range(len(cases["targets"]))]
    inputs = pd.DataFrame(cases["inputs"] / cases["inputs"].std(axis=0), names, ["angle", "speed"]).round(2)
    targets = pd.Series(cases["targets"].astype(int), names, name="faulty")
    forest = RandomForestClassifier(n_estimators=50, max_depth=5, random_state=0).fit(inputs, targets)
    explainer = ClassifierExplainer(forest, inputs, targets, labels=["healthy", "faulty"])
dashboard = ExplainerDashboard(explainer)
if saved and not saved.exists():
    explainer.dump(saved)

# Not dashboard.run(), which binds every address and opens a socket to learn its own.
server = waitress.create_server(dashboard.app.server, host="127.0.0.1", port=0, threads=8)
print(f"\nhttp://127.0.0.1:{server.effective_port}", flush=True)
server.run()
