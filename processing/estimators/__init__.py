"""Models over plain arrays, which know nothing of studies."""
