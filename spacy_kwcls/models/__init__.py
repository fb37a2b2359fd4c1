"""The word CNN, its kernels and its Thinc wrapper."""
