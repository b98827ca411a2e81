"""What a run shows to the person, or the cron log, that is watching it."""
