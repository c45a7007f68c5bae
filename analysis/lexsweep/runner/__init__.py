"""Runs jobs and evaluates models through the lexsweep program."""
