QUICK = {"rate_hz": 4, "max_epochs": 2, "max_training_windows": 64, "width": 4}
TARGET = "valence-2"
