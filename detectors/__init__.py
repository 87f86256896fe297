"""Hook payloads -> events -> findings -> what deserves a card. Imports nothing of Hermes."""
