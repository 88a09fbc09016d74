"""How a job runs: its start, its log, its temporary files, and its end if a later run begins."""
