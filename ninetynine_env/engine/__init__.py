"""The compiled engine: the only place where the rules are applied.

Nothing here checks bounds. The classes one level up check every argument before they call in.
"""
