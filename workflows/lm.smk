rule lm:
    """Every lm experiment."""
    input:
        plan.list_reports("lm"),
