"""Model-independent matplotlib plots, and the layout of figures."""
