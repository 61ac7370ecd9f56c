"""Knowing the floor and where the car is on it, and getting about without hitting anything."""
