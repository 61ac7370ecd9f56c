"""Strategies that hold no model of the plume."""
