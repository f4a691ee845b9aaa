"""The experiments of the lifting paper and of the DisC paper."""
