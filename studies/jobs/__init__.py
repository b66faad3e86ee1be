"""Background work: its state in the database, and the only Celery task."""
