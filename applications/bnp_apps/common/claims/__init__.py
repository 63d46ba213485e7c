"""Published claims, and the table that says whether they held."""
