rule diarization:
    """Every diarization experiment."""
    input:
        plan.list_reports("diarization"),
