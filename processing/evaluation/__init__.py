"""The one engine that splits, fits, scores and reports every method."""
