"""What covers every screen while the terminal is too small for the table."""

from textual.widgets import Static

COLUMNS, ROWS = 80, 24


class MoreRoom(Static):
    def __init__(self) -> None:
        super().__init__(
            f"The table needs more room: make this window at least {COLUMNS}×{ROWS}. "
            "Or quit with Ctrl+Q, and add --plain to the command."
        )
