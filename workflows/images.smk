rule images:
    """Every images experiment."""
    input:
        plan.list_reports("images"),
