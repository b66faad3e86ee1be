"""The study as a BIDS data set."""
