"""Random Metal kernels, and a model that runs them with every thread in lock-step."""
