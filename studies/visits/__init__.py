"""A visit's clock, and the recordings, trials and ratings placed on it."""
