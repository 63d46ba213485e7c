rule mixture:
    """Every mixture experiment."""
    input:
        plan.list_reports("mixture"),
