"""Compiled code for the scripts in the folder above."""
