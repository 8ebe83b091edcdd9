"""Runs, their folders, statistics and reports."""
