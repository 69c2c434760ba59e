"""Policies, learners, rollouts, run folders and evaluation. All use the public environment API only."""
