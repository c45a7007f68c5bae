"""Reads results files: selection, labels, the log, search answers and conversion to pandas."""
