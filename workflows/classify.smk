rule classify:
    """Every classify experiment."""
    input:
        plan.list_reports("classify"),
