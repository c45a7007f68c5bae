"""Python functions as models: signature, measures, fingerprint and the worker's request loop.

Workers must start quickly, so no module here may import xarray, pandas or matplotlib.
"""
