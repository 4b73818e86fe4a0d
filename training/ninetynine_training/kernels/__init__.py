"""The trainer's compiled inner loops. Like the engine, they check no bounds."""
