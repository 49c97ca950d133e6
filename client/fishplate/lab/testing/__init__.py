"""Scenario tests: reading ``[[expect]]`` tables, checking them, and showing why one failed."""
