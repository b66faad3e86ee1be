QUICK = {"window_s": 10, "step_s": 5, "epochs": 150}
TARGET = "valence-2"
