"""Run reports and run identity."""
