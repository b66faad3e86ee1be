"""Study archives and whole-lab backups."""
