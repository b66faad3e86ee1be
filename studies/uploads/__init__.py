"""Receiving a lab's files, showing what they hold, and adding them to a study."""
