"""Reading and writing that every pipeline shares."""
