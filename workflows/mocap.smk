rule mocap:
    """Every mocap experiment."""
    input:
        plan.list_reports("mocap"),
