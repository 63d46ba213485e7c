"""Topics in documents, however many there are (HDP topic model)."""
