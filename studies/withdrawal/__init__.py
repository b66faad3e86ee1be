"""Erasing a participant or a study, and the owner's page that offers it."""
