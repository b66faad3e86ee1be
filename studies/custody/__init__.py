"""Whole-study import and export, withdrawal, backup and the demo."""
