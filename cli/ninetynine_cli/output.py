"""Where the command prints."""

from rich.console import Console

# Markup is off, so that a name such as "[red]x" stays text. Style with rich.text.Text instead.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)
