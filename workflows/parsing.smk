rule parsing:
    """Every parsing experiment."""
    input:
        plan.list_reports("parsing"),
