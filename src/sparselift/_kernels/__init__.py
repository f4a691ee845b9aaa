"""Compiled loops: arrays in, arrays out. Callers check bounds; kernels do not."""
