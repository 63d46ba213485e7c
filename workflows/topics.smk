rule topics:
    """Every topics experiment."""
    input:
        plan.list_reports("topics"),
