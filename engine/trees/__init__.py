"""Two-player poker as a public tree with a vector over private hands."""
