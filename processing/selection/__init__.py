"""Choosing features. Every function here is given training windows only."""
