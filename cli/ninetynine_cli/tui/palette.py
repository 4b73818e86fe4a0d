"""The colours. They differ in brightness too, and none is the only sign of anything."""

from dataclasses import dataclass

from textual.theme import Theme


@dataclass
class Palette:
    felt: str = "#14503c"
    seat: str = "#0e3b2c"
    rail: str = "#0d1a17"
    panel: str = "#16261f"
    chalk: str = "#f2efe4"
    faint: str = "#93b5a5"
    groove: str = "#2f7058"
    gold: str = "#ffd166"
    orange: str = "#ffa552"
    alarm: str = "#ff8f8f"
    paper: str = "#fbf9f1"
    shaded_paper: str = "#d9d5c5"
    paper_edge: str = "#c4bfae"
    chosen_paper: str = "#fff3c9"
    chosen_edge: str = "#b87400"
    black_ink: str = "#1b1d24"
    red_ink: str = "#c81e32"
    dim_paper: str = "#2c604e"
    dim_ink: str = "#9dbbad"
    escape_ink: str = "#0b7a43"
    back: str = "#27498f"
    back_ink: str = "#7f9fe0"

    def heat(self, total: int, limit: int) -> str:
        """The colour of a total."""
        steps = (0.7, self.chalk), (0.89, self.gold), (1.0, self.orange)
        return next((colour for below, colour in steps if total < below * limit), self.alarm)

    def theme(self, name: str) -> Theme:
        return Theme(
            name=name,
            dark=self == PALETTES["dark"],
            primary=self.gold,
            accent=self.gold,
            warning=self.gold,
            error=self.alarm,
            foreground=self.chalk,
            background=self.rail,
            surface=self.panel,
            panel=self.panel,
            variables={
                "felt": self.felt,
                "rail": self.rail,
                "groove": self.groove,
                "faint": self.faint,
                "footer-background": self.rail,
                "block-cursor-foreground": self.rail,
                "block-cursor-background": self.gold,
                "button-focus-text-style": "bold underline",
                "scrollbar": self.groove,
                "scrollbar-background": self.panel,
            },
        )


PALETTES = {
    "dark": Palette(),
    "light": Palette(
        felt="#d3e8d9",
        seat="#b9d8c4",
        rail="#faf8f0",
        panel="#eeebdd",
        chalk="#17261f",
        faint="#3f5c4e",
        groove="#93b9a2",
        gold="#7a4a00",
        orange="#a53c00",
        alarm="#a80f28",
        paper="#ffffff",
        paper_edge="#7d8a82",
        dim_paper="#c0d6c7",
        dim_ink="#4a6256",
        back="#3f63ad",
        back_ink="#6d8dd0",
    ),
}
palette = Palette()  # the one in use


def use_palette(name: str) -> None:
    vars(palette).update(vars(PALETTES[name]))
