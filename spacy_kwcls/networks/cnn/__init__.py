"""The word CNN (convolutional network) of Blanchard et al., and its CPU kernels."""
