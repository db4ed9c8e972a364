"""`algorank search`: from a table to a fitted ensemble, within a budget of seconds."""
