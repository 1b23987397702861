"""Turns results into metrics.json, a CSV, figures and one HTML page."""

REPORT_FILES = ("metrics.json", "report.html", "scenarios.csv", "manifest.json", "figures")
