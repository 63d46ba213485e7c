"""Code that every pipeline shares."""
