"""The labels of a CorrNet run's own figures, and the figures that the paper prints for CASE."""

INSTANCE_MS = "Time per instance (ms)"
CLIP_READ = "Clip read from the features"
CLIP_CHANCE = "Clip read by chance"

TASKS = ("valence-2", "arousal-2", "valence-3", "arousal-3", "quadrant")

# Accuracy and weighted F1, in the order of TASKS, from Tables 4 to 6.
PRINTED = {
    "Subject-dependent": [
        (0.7701, 0.74), (0.8011, 0.79), (0.6183, 0.61), (0.6203, 0.61), (0.6936, 0.67),
    ],
    "Subject-independent": [
        (0.7637, 0.76), (0.7403, 0.72), (0.6015, 0.53), (0.5822, 0.55), (0.5508, 0.53),
    ],
    "1D-CNN, 2 layers": [(0.5826, 0.53), (0.5138, 0.44), (0.5051, 0.38), (0.4589, 0.31)],
    "1D-CNN, 4 layers": [(0.5800, 0.52), (0.5604, 0.48), (0.4931, 0.35), (0.4711, 0.31)],
    "LSTM": [(0.4858, 0.40), (0.5129, 0.38), (0.5044, 0.35), (0.4052, 0.31)],
    "BiLSTM": [(0.4881, 0.41), (0.5419, 0.42), (0.5158, 0.36), (0.4212, 0.33)],
    "SVM": [(0.4902, 0.42), (0.5122, 0.42), (0.4252, 0.30), (0.5018, 0.35)],
    "kNN": [(0.5076, 0.50), (0.5113, 0.51), (0.3895, 0.37), (0.4338, 0.40)],
    "Random forest": [(0.4883, 0.48), (0.5046, 0.49), (0.3762, 0.35), (0.4229, 0.39)],
    "Naive Bayes": [(0.5099, 0.39), (0.5208, 0.41), (0.4326, 0.31), (0.2798, 0.15)],
    "BLS": [(0.5268, 0.50), (0.5653, 0.56)],
    "Auto-encoders + BLS": [(0.5379, 0.46), (0.5780, 0.57)],
    "CCA + BLS": [(0.6980, 0.68), (0.6641, 0.63)],
}  # fmt: skip
PRINTED["CorrNet"] = PRINTED["Auto-encoders + CCA + BLS"] = PRINTED["Subject-independent"]
PRINTED_INSTANCE_MS = 29.01
# Training less test accuracy, as a mean over the three-class tasks, from section 6.3.
PRINTED_GAPS = {"CorrNet": 0.0101, "LSTM": 0.2023}
