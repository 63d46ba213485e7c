"""Classes of documents, from few examples (hierarchical beta process)."""
