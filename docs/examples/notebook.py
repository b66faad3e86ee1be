# %% [markdown]
# # From signals to scores with `processing` alone
# No server and no database. Run the cells in VS Code, Spyder or Jupytext, or the whole file:
# `python notebook.py [STUDY [TARGET]]`. Without a study's folder or zip, it simulates one.

# %%
import sys

import polars as pl

from processing.evaluation.settings import RunSpec
from processing.features.clean import clean
from processing.features.extract import extract
from processing.layouts import load_study
from processing.methods.running import run
from processing.simulation import simulate_study
from processing.windows import make_windows

arguments = [] if "ipykernel" in sys.modules else sys.argv[1:]
path = arguments[0] if arguments else None  # or "CASE.zip"
target = arguments[1] if len(arguments) > 1 else "arousal"

study = load_study(path) if path else simulate_study(participants=6, clips=4, channels=["eda"])
print(f"{path or 'Simulated data'}: {len(study.participants)} people, {list(study.channels)}")

# %% [markdown]
# ## Clean one signal

# %%
visit = next(visit for visit in study.visits if visit.signals)
cleaned = clean(visit.signals[0], visit.signals)
for name, marks in cleaned.marks.items():
    print(f"{visit.participant}, {visit.signals[0].name}: {len(marks.times_s)} {name}")

# %% [markdown]
# ## Features, a row a window

# %%
windows = make_windows(study, window_s=10)
table = extract(windows, "standard", normalise="person")
features = pl.DataFrame(table.values, [column.key for column in table.columns], orient="row")
features = features.fill_nan(None).with_columns(stimulus=windows.stimulus)
print(features.group_by("stimulus").agg(pl.nth(0, 1, 2).mean()).sort("stimulus"))

# %% [markdown]
# ## Predict people whom the model has not seen, and compare with the baselines

# %%
result = run(study, RunSpec("features", target, settings={"window_s": 10}))
scores = [{"predictor": name, **each} for name, each in result.summary.scores.items() if each]
print(pl.DataFrame(scores))
print(result.summary.verdict)
