QUICK = {"longest_time_constant_s": 10}
TARGET = "arousal"
