"""The long jobs, which run real builds."""
