"""Users' files in: data sets, tables of vectors and arrays."""
