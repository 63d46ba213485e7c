rule ramachandran:
    """Every ramachandran experiment."""
    input:
        plan.list_reports("ramachandran"),
