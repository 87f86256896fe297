"""Keeps what a call may destroy, notices what it did, and brings that back."""
