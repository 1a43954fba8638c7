"""From the files that actuaries have to one tidy table."""
