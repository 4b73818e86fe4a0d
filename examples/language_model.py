"""An open language model plays 99 through transformers. First: pip install transformers torch"""

import argparse

import torch
from tqdm import trange
from transformers import AutoModelForCausalLM, AutoTokenizer

from ninetynine_agents import benchmark, match

OPENING = "I play"  # a small model keeps to the point if its answer is begun for it


class LanguageModel:
    def __init__(self, name: str, at_once: int = 8) -> None:
        self.name, self.at_once = name, at_once
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
        dtype = "auto" if self.device == "cuda" else torch.float32  # most CPUs crawl in bfloat16
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype).to(self.device)

    def answer_batch(self, prompts: list[str]) -> list[str]:
        starts = trange(0, len(prompts), self.at_once, desc="answering", leave=False)
        return [own for start in starts for own in self._generate(prompts[start:][: self.at_once])]

    def _generate(self, prompts: list[str]) -> list[str]:
        chats = [
            [{"role": "user", "content": prompt}, {"role": "assistant", "content": OPENING}]
            for prompt in prompts
        ]
        inputs = self.tokenizer.apply_chat_template(
            chats, continue_final_message=True, padding=True, return_dict=True, return_tensors="pt"
        ).to(self.device)
        tokens = self.model.generate(**inputs, max_new_tokens=6, do_sample=False)
        ends = self.tokenizer.batch_decode(
            tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True
        )
        return [OPENING + end.partition("\n")[0].partition(".")[0] for end in ends]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--rules", default="mini", help="longer games need a GPU, or patience")
    parser.add_argument("--opponent", default="random")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--suite-1", action="store_true", help="play that, with --games a table")
    args = parser.parse_args()

    model = LanguageModel(args.model)
    if args.suite_1:
        print(benchmark(model, args.games, args.seed, progress=show).to_markdown())
        return
    result = match([model, args.opponent], args.games, args.seed, args.rules, progress=show)
    own = result.entrants[0]
    print(f"{own.name} wins {own.win_rate:.1%} ({own.low:.1%} to {own.high:.1%})", end=" ")
    print(f"of {own.games} games against {args.opponent}: a score of {2 * own.win_rate:.2f}.")
    print(f"Of its {own.answers} answers, {own.unreadable_rate or 0:.1%} were unreadable,", end=" ")
    print(f"which led to {own.random_plays} random plays.")


def show(done: int, total: int) -> None:
    print(f"{done} of {total} games", flush=True)


if __name__ == "__main__":
    main()
