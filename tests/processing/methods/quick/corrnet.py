QUICK = {"rate_hz": 4, "max_epochs": 2, "max_training_windows": 64, "enhancement_nodes": 30}
TARGET = "valence-2"
