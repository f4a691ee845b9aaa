"""Files that ship with the package. The programs in scripts/ build them."""
