"""The models, each put together from processes, families and inference."""
