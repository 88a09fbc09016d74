"""How a job runs: its command, fingerprint, records and log, and its end if a later run begins."""
