"""The Hermes adapter: hooks, delivery of cards and notes, the ledger and /limits."""
