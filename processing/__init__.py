"""Signals, features, models and evaluation: a plain library with no Django and no Celery."""
