"""Identifies people: their OAuth sign-in, their stored refresh tokens, and their Google Groups."""
