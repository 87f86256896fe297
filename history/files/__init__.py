"""Reads exports, traces, trajectories and request dumps."""
