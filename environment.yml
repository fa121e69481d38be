# What critbatch needs, from conda-forge, for those who cannot install system packages.
# jobs/quickstart and tests/run create this environment themselves. By hand:
#   micromamba create -f environment.yml
name: critbatch
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - binutils
  - cmake >=3.18
  - ninja
  - pkg-config
  - openmpi
  - openblas
  - hdf5 * nompi*
  - zlib
  - libarchive
  - xxhash
  - popt
  - jansson
  - check
  - python 3.13.*  # not the newest, for which PyPI may have no h5py yet
  - pip
