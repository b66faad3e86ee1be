"""A simulated study to try the lab on."""
