"""Tests whose unit is the person, as R's afex, lmerTest and emmeans compute them."""
