import io
import zipfile

import polars as pl

from processing.simulation import simulate_study


def zipped_study():
    """Three simulated people's skin conductance, in the plain layout."""
    visits = simulate_study(3, 4, 20, ["eda"], conditions=2).visits
    trials = [
        (visit.participant, t.stimulus, t.onset_s, t.duration_s, t.condition, t.role.value)
        for visit in visits
        for t in visit.trials
    ]
    columns = ["participant", "stimulus", "onset_s", "duration_s", "condition", "role"]
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("study.json", '{"simulated": true}')
        archive.writestr("trials.csv", pl.DataFrame(trials, columns, orient="row").write_csv())
        for visit in visits:
            (signal,) = visit.signals
            table = pl.DataFrame({"time_s": signal.times_s, "eda": signal.values})
            archive.writestr(f"recordings/{visit.participant}/skin.csv", table.write_csv())
    return buffer.getvalue()
