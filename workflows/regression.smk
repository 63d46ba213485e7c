rule regression:
    """Every regression experiment."""
    input:
        plan.list_reports("regression"),
