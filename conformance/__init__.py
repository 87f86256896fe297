"""The judge, the evidence it produces, and what may be claimed from that evidence."""
