# Builds lexsweep without root: see docs/installing.md.
name: lexsweep
channels:
  - conda-forge
dependencies:
  - gcc >=16
  - gxx >=16
  - cmake >=4.4
  - make
  - openmpi >=5
  - hdf5 >=2
  - libboost-devel
  - yaml-cpp
  - libhwy
  - libutf8proc
  - nlohmann_json
  - cereal
  - xxhash
  # For the Python package.
  - python >=3.11
  - pip
  - setuptools
  - xarray
  - h5netcdf
  - h5py
  - netcdf4
  - matplotlib-base
  - scipy
  - jinja2
  - cloudpickle
