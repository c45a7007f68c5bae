"""Figures and tables specific to the built-in language-game and word-learning models."""
