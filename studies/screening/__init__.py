"""The page for each video: group curves, moments and rating quality."""
