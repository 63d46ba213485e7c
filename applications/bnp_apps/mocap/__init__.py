"""Find the behaviours that motion recordings share, and when each is under way."""
