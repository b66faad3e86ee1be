"""The Django apps. Each imports only those below it in docs/architecture.md."""
