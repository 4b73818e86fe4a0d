"""Attack the shipped networks by lookahead, with two players. Rewrites docs/exploit.md."""

import argparse
import tempfile

from page_table import write_row

from ninetynine_training.lookahead import look_ahead

HEAD = ["| against | starts from | games | time | points a game |", "|---|---|--:|--:|---|"]
SEED = 990_018  # used for nothing else
AGENTS = "champion-v1", "generalist-v1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", help=f"any of {', '.join(AGENTS)}; by default both")
    parser.add_argument("--seconds", type=float, default=570, help="of one core, for each")
    args = parser.parse_args()
    if unknown := set(args.agents) - set(AGENTS):
        parser.error(f"{', '.join(sorted(unknown))} is not one of {', '.join(AGENTS)}")
    for agent in args.agents or AGENTS:
        with tempfile.TemporaryDirectory() as folder:
            result = look_ahead(agent, folder, seconds=args.seconds, seed=SEED)
        attack, start = result.exploiter, result.baseline
        assert start is not None
        cells = [
            f"`{agent}`",
            f"`{start.name}`" + f", which gains {100 * start.gain:+.2f}" * (start.games > 0),
            str(attack.games),
            f"{result.seconds:.0f} s",
            f"{100 * attack.gain:+.2f} ({100 * attack.low:+.2f} to {100 * attack.high:+.2f})",
        ]
        write_row("exploit.md", "lookahead", HEAD, [f"`{name}`" for name in AGENTS], cells)


if __name__ == "__main__":
    main()
