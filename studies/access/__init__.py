"""Accounts, studies, who may do what in them, and the audit log."""
