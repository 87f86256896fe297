"""Opinions on what a proof cannot settle. None of them authorises a merge by itself."""
