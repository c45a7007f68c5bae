"""One self-contained HTML page for any results file."""
