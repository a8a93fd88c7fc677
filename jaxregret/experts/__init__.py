"""Prediction with expert advice: potentials, adversaries, rollouts and bounds."""
