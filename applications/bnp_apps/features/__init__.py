"""Binary features or independent sources in a table (Indian buffet process)."""
