"""All numba code: arrays in, arrays out. Kernels are serial, and `reco.executor` spreads them."""
