"""The bots' compiled inner loops. Like the engine, they check no bounds."""
