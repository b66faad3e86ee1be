"""Uploading, previewing and aligning a lab's files."""
