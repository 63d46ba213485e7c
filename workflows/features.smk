rule features:
    """Every features experiment."""
    input:
        plan.list_reports("features"),
